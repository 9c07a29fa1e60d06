// The flat vector of a curve model's joint density, as both host and kernels see it.
#pragma once

#include "kernels/samplers/blocked/state.hpp"

namespace nadir {

/// Where things lie in the flat vector, after the patients' packs.
struct CurveCoordinates {
  int effects;
  int regressions;
  int padded_patients;
  int padded_columns;

  constexpr int z(int r) const { return effects * padded_patients + 2 * r * padded_columns; }
  constexpr int log_lambda(int r) const { return z(r) + padded_columns; }
  constexpr int shared() const { return z(regressions); }
  constexpr int log_tau(int r) const { return shared() + SharedIndex{effects}.size() + 2 * r; }
  constexpr int log_c2(int r) const { return log_tau(r) + 1; }
  constexpr int size() const { return log_tau(regressions); }
  /// For each regression: beta, then the patients' derivatives in their mean.
  constexpr int scratch(int r) const { return r * (padded_columns + padded_patients); }
};

struct CurvePositionView {
  const BlockedView* fit = nullptr;
  std::size_t stride = 0;  ///< between chains, in each of the three arrays
  Reals positions;
  Reals gradients;
  Reals scratch;
  double* log_densities = nullptr;
};

}  // namespace nadir
