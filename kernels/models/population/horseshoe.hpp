// The regularised horseshoe (Piironen and Vehtari 2017) on the coefficients of each regression:
// beta_j ~ Normal(0, v_j), 1 / v_j = 1 / c2 + 1 / (tau lambda_j)^2.
#pragma once

#include "kernels/math/triangular.hpp"
#include "kernels/models/population/design_view.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

/// The global scales of one regression.
struct Shrinkage {
  double log_tau = 0;
  double log_c2 = 0;
};

/// The density of x = log(h), for h ~ HalfStudentT(2, 1), up to a constant.
template <class V>
NADIR_INLINE V log_half_t(V x) {
  return x - V(1.5) * lane::log(V(2) + lane::exp(x + x));
}

template <class V>
NADIR_INLINE V log_half_t_slope(V x) {
  return V(6) / (V(2) + lane::exp(x + x)) - V(2);
}

/// log(tau / tau0), which has the density log_half_t.
NADIR_INLINE double relative_log_tau(const DesignView& design, Shrinkage scales, double log_sigma) {
  return scales.log_tau - design.log_tau0 - design.sigma_power * log_sigma;
}

/// The density of log c2, up to a constant.
NADIR_INLINE double slab_log_prior(const DesignView& design, Shrinkage scales) {
  return -design.slab_shape * scales.log_c2 - design.slab_scale * std::exp(-scales.log_c2);
}

/// The prior precisions 1 / v_j.
template <class V>
struct CoefficientPrior {
  V log_tau;
  V slab_precision;

  NADIR_INLINE explicit CoefficientPrior(Shrinkage scales)
      : log_tau(static_cast<lane::Real<V>>(scales.log_tau)),
        slab_precision(static_cast<lane::Real<V>>(std::exp(-scales.log_c2))) {}

  NADIR_INLINE V local_precision(V log_lambda) const {
    return lane::exp(V(-2) * (log_tau + log_lambda));
  }
  NADIR_INLINE V precision(V log_lambda) const {
    return slab_precision + local_precision(log_lambda);
  }
};

/// body.operator()<count>(r) for the regressions r to r + count - 1: two share a pass over X.
template <class Body>
NADIR_INLINE void in_pairs(int regressions, Body&& body) {
  for (int r = 0; r + 1 < regressions; r += 2) body.template operator()<2>(r);
  if (regressions % 2 != 0) body.template operator()<1>(regressions - 1);
}

/// The lanes' rows of a packed matrix, times each of several vectors, in one pass over the matrix.
template <class Team, std::size_t count, class V = typename Team::Lane>
NADIR_INLINE Vector<V, count> rows_times(
    Reals matrix, int length, int first,
    const std::array<const typename Team::Real*, count>& vectors) {
  const Fields<Team> row(matrix, length, first);
  // Two sets of sums, so that one multiply-add need not wait for the last.
  Vector<V, count> even = filled<V, count>(V(0));
  Vector<V, count> odd = even;
  const auto add = [&](Vector<V, count>& sums, int i) {
    const V cell = row[i];
    for (std::size_t k = 0; k < count; ++k) sums[k] += cell * V(vectors[k][i]);
  };
  for (int i = 0; i + 1 < length; i += 2) {
    add(even, i);
    add(odd, i + 1);
  }
  if (length % 2 != 0) add(even, length - 1);
  add_scaled(even, V(1), odd);
  return even;
}

}  // namespace nadir
