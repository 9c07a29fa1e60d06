// Points of a curve model's joint density, in back-end memory.
#pragma once

#include <vector>

#include "host/engine/backend.hpp"
#include "host/models/curve_spec.hpp"
#include "kernels/samplers/curve_coordinates.hpp"

namespace nadir {

/// One for each chain of a blocked fit.
class CurvePositions {
 public:
  CurvePositions(const Backend& backend, const CurveSpec& curve, const Buffer<BlockedView>& fit);

  /// Sets each to its blocked chain's state.
  Tasks take_from_chains() const;
  /// Computes the log densities and gradients.
  Tasks evaluate() const;

  /// A guess at each coordinate's posterior SD, or 0 for one that is not part of the model.
  std::vector<double> scales() const;
  std::size_t scratch() const;

  double position(int chain, int coordinate) const {
    return positions_[chain * stride_ + coordinate];
  }
  void move(int chain, int coordinate, double to) const {
    positions_.set(chain * stride_ + coordinate, to);
  }
  double gradient(int chain, int coordinate) const {
    return gradients_[chain * stride_ + coordinate];
  }
  double log_density(int chain) const { return log_densities_[chain]; }

 private:
  Backend backend_;
  CurveKernels kernels_;
  const BlockedView& fit_;
  CurveCoordinates at_;
  std::size_t stride_;
  RealBuffer positions_;
  RealBuffer gradients_;
  RealBuffer scratch_;
  Buffer<double> log_densities_;
  Buffer<CurvePositionView> view_;
};

}  // namespace nadir
