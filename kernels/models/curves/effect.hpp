// What a curve says of each of its effects.
#pragma once

#include "kernels/math/lane.hpp"

namespace nadir {

/// A curve has up to this many effects. The last is m0, its value on day 0, and it scales with m0.
inline constexpr int max_effects = 8;

/// From the natural scale to the one on which an effect is normal.
enum class Transform { identity, log, log_of_negative, logit };

/// Whether an effect is a rate per day. Chains start with no faster growth than the data can show.
enum class Rate { none, growth, decay };

struct Effect {
  const char* name = "";
  const char* label = "";  ///< for figures and tables
  Transform transform = Transform::log;
  double centre = 1;  ///< of alpha's prior, on the natural scale; for m0, in units of the scale s
  Rate rate = Rate::none;
};

inline constexpr Effect m0_effect{"m0", "Baseline m0"};

template <class V>
NADIR_INLINE V natural_scale(Transform transform, V theta) {
  if (transform == Transform::identity) return theta;
  if (transform == Transform::logit) return V(1) / (V(1) + lane::exp(-theta));
  return transform == Transform::log ? lane::exp(theta) : -lane::exp(theta);
}

/// The derivative of `natural_scale`, given its value.
template <class V>
NADIR_INLINE V natural_slope(Transform transform, V natural) {
  if (transform == Transform::identity) return V(1);
  return transform == Transform::logit ? natural * (V(1) - natural) : natural;
}

template <class V>
NADIR_INLINE V normal_scale(Transform transform, V natural) {
  if (transform == Transform::identity) return natural;
  return lane::log(transform == Transform::logit ? natural / (V(1) - natural) : lane::abs(natural));
}

}  // namespace nadir
