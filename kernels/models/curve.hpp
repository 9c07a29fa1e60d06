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

/// f(t) alone.
template <class Curve, class V>
NADIR_INLINE V curve_at(const Curve& curve, V t) {
  typename Curve::Terms unused;
  return curve.value(t, unused);
}

}  // namespace nadir
