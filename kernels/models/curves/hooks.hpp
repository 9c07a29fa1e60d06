// What the samplers need of a curve. Each follows from its `value`, unless it has a hook that does
// better.
#pragma once

#include "kernels/math/dual.hpp"
#include "kernels/models/curves/effect.hpp"

namespace nadir {

template <class Curve>
inline constexpr int effect_count = static_cast<int>(Curve::effects.size());

/// The gradient in theta of a weighted sum of f over visits: `add` each visit's Value to sums that
/// start at 0, then `finish`.
template <class Curve, class V>
class DualGradient {
  static constexpr int effects = effect_count<Curve>;
  using Effects = Vector<V, effects>;
  using Number = Dual<V, effects>;

 public:
  struct Value {
    V f;
    Effects slope;  ///< in the natural effects
  };

  NADIR_INLINE explicit DualGradient(const Effects& theta) {
    constexpr auto described = Curve::effects;
    unrolled<effects>([&](int k) NADIR_INLINE_LAMBDA {
      natural_[k] = natural_scale(described[k].transform, theta[k]);
    });
  }

  NADIR_INLINE Value at(V t) const {
    std::array<Number, effects> variables;
    unrolled<effects>([&](int k)
                          NADIR_INLINE_LAMBDA { variables[k] = Number::variable(natural_[k], k); });
    const Number f = Curve::value(variables, Number::constant(t));
    return {f.value, f.slope};
  }

  NADIR_INLINE static void add(Effects& sums, V weight, V /*t*/, const Value& value) {
    add_scaled(sums, weight, value.slope);
  }

  NADIR_INLINE Effects finish(Effects sums) const {
    constexpr auto described = Curve::effects;
    unrolled<effects>([&](int k) NADIR_INLINE_LAMBDA {
      sums[k] *= natural_slope(described[k].transform, natural_[k]);
    });
    return sums;
  }

 private:
  Effects natural_;
};

/// The hook `Gradient<V>` is a class like DualGradient.
template <class Curve, class V>
struct GradientOf {
  using Type = DualGradient<Curve, V>;
};
template <class Curve, class V>
  requires requires { typename Curve::template Gradient<V>; }
struct GradientOf<Curve, V> {
  using Type = typename Curve::template Gradient<V>;
};

/// f(t), from the natural effects.
template <class Curve, class V>
NADIR_INLINE V value_of(const V* natural, V t) {
  using Number = Dual<V, 0>;
  std::array<Number, effect_count<Curve>> effects;
  for (int k = 0; k < effect_count<Curve>; ++k) effects[k] = Number::constant(natural[k]);
  return Curve::value(effects, Number::constant(t)).value;
}

/// Completes `moved`, whose first two effects are new, so that f is as it was at two times. Returns
/// the log Jacobian; something is NaN if that cannot be done. Without the hook, m0 holds the early
/// level alone.
template <class Curve, class V, class Effects>
NADIR_INLINE V hold_levels(const Effects& theta, V early, V late, Effects& moved) {
  if constexpr (requires { Curve::hold_levels(theta, early, late, moved); }) {
    return Curve::hold_levels(theta, early, late, moved);
  } else {
    using Gradient = DualGradient<Curve, V>;
    moved.back() += lane::log(Gradient(theta).at(early).f / Gradient(moved).at(early).f);
    return V(0);
  }
}

/// Completes `moved`, in which all effects between the first and m0 are new, with the first effect
/// that keeps f as it was at one time. Returns the log Jacobian, or NaN if there is no such effect.
/// Without the hook, the first effect stays as it is.
template <class Curve, class V, class Effects>
NADIR_INLINE V hold_by_first(const Effects& theta, V time, Effects& moved) {
  if constexpr (requires { Curve::hold_by_first(theta, time, moved); }) {
    return Curve::hold_by_first(theta, time, moved);
  } else {
    return V(0);
  }
}

}  // namespace nadir
