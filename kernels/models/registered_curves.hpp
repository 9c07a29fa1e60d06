// Finds a curve by its place in kernels/models/curves/registry.txt.
#pragma once

#include <tuple>

#include "kernels/models/measurements.hpp"

// The build makes these from the registry. A CUDA kernel is compiled whole, so it needs the curves'
// definitions.
#include "generated/curve_list.hpp"
#ifdef __CUDACC__
#include "generated/curve_headers.hpp"
#include "kernels/models/errors/likelihood.hpp"
#endif

namespace nadir {

inline constexpr int any_effects = 0;

/// The first curve from `at` on that has this many effects, or the number of curves.
template <int effects, int at>
constexpr int next_curve() {
  if constexpr (at < std::tuple_size_v<CurveList>) {
    if constexpr (effects != any_effects && effects != std::tuple_element_t<at, CurveList>::effects)
      return next_curve<effects, at + 1>();
  }
  return at;
}

/// visitor(OneCurve::On<Team>()), for the curve at `index`, which has this many effects.
template <class Team, int effects, int at = next_curve<effects, 0>(), class Visitor>
NADIR_INLINE auto with_curve(int index, Visitor&& visitor) {
  constexpr int next = next_curve<effects, at + 1>();
  if constexpr (next < std::tuple_size_v<CurveList>) {
    if (index != at) return with_curve<Team, effects, next>(index, visitor);
  }
  return visitor(typename std::tuple_element_t<at, CurveList>::template On<Team>());
}

template <int count>
template <class Team, class V>
NADIR_DEVICE Likelihood<V, count> RegisteredCurves<count>::On<Team, V>::likelihood(
    const CohortView& cohort, int first, const Effects& theta, const Noise<V>& noise, Need need) {
  return with_curve<Team, count>(cohort.curve, [&](auto curve) {
    return curve.likelihood(cohort, first, theta, noise, need);
  });
}

template <int count>
template <class Team, class V>
NADIR_DEVICE V RegisteredCurves<count>::On<Team, V>::hold(const CohortView& cohort, Held held,
                                                          const Effects& theta, V early, V late,
                                                          Effects& moved) {
  return with_curve<Team, count>(cohort.curve, [&](auto curve) {
    return curve.hold(cohort, held, theta, early, late, moved);
  });
}

}  // namespace nadir
