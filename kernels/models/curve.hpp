// What the curves share: the kinds of effect, and their natural scales.
#pragma once

#include "kernels/math/lane.hpp"
#include "kernels/models/population.hpp"

namespace nadir {

/// In the order of the settings' lists.
enum class Effect { rho_s, rho_r, pi_r, m0 };

/// From the scale on which an effect is normal to the one on which it is reported.
template <class V>
NADIR_INLINE V natural_scale(Effect effect, V theta) {
  if (effect == Effect::pi_r) return V(1) / (V(1) + lane::exp(-theta));
  return effect == Effect::rho_s ? -lane::exp(theta) : lane::exp(theta);
}

template <class V>
NADIR_INLINE V normal_scale(Effect effect, V natural) {
  return lane::log(effect == Effect::pi_r ? natural / (V(1) - natural) : lane::abs(natural));
}

/// Model::kinds[effect], which device code cannot index directly.
template <class Model>
NADIR_INLINE Effect effect_kind(int effect) {
  constexpr auto kinds = Model::kinds;
  return kinds[effect];
}

/// exp(rate t), with the change of base on the rate, so that it leaves the loop over visits.
template <class V>
NADIR_INLINE V exp_of_product(V rate, V t) {
  return lane::exp2((rate * V(std::numbers::log2e)) * t);
}

/// Finds the log(-rho_s) at which a part that starts at 1 is, at `time`, `gap` above one that
/// starts at `size` and has `log_rate`. Returns the log of its derivative in `log_rate`.
template <class V>
NADIR_INLINE V decay_to_fill(V log_rate, V time, V size, V gap, V& new_log_rate) {
  const V fall = lane::exp(log_rate) * time;
  const V level = size * lane::exp(-fall);
  const V new_fall = -lane::log(level + gap);
  new_log_rate = lane::log(new_fall / time);
  return lane::log(level * fall / ((level + gap) * new_fall));
}

/// f at one time, with the parts that its derivatives are made of.
template <class Parts, class V>
struct CurveValue {
  V f;
  Parts parts;
};

}  // namespace nadir
