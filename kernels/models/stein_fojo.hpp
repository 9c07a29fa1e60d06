// f(t) = m0 (exp(rho_r t) + exp(rho_s t) - 1), of Stein and Fojo.
#pragma once

#include "kernels/models/curve.hpp"

namespace nadir {

struct SteinFojo {
  static constexpr const char* name = "stein-fojo";
  static constexpr int effects = 3;
  static constexpr int rho_s = 0, rho_r = 1, m0 = 2;
  static constexpr std::array<Effect, effects> kinds{Effect::rho_s, Effect::rho_r, Effect::m0};

  static double formula(const double* effect, double t) {
    return effect[m0] * (std::expm1(effect[rho_r] * t) + std::exp(effect[rho_s] * t));
  }

  template <class V>
  class Curve {
   public:
    using Parts = std::array<V, 3>;

    /// From (log(-rho_s), log(rho_r), log(m0)).
    NADIR_INLINE explicit Curve(const std::array<V, effects>& theta)
        : rho_s_(-lane::exp(theta[rho_s])),
          rho_r_(lane::exp(theta[rho_r])),
          m0_(lane::exp(theta[m0])) {}

    NADIR_INLINE CurveValue<Parts, V> value(V t) const {
      const V growth = exp_of_product(rho_r_, t);
      const V decay = exp_of_product(rho_s_, t);
      // exp(x) - 1 cancels for small x, and after a deep response it is all that is left of f.
      const V x = rho_r_ * t;
      constexpr double series_limit = sizeof(lane::Real<V>) == 4 ? 0.1 : 0.003;
      const V series = x * lane::polynomial(x, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0);
      const V f = m0_ * (lane::select(x < V(series_limit), series, growth - V(1)) + decay);
      return {f, {decay, growth, f}};
    }

    NADIR_INLINE std::array<V, effects> gradient(const Parts& sums, const Parts& timed) const {
      return {m0_ * rho_s_ * timed[0], m0_ * rho_r_ * timed[1], sums[2]};
    }

   private:
    V rho_s_, rho_r_, m0_;
  };

  /// As Biexponential::hold_by_decay.
  template <class V>
  NADIR_INLINE static V hold_by_decay(const std::array<V, effects>& theta, V time,
                                      std::array<V, effects>& moved) {
    const V growth = lane::exp(lane::exp(theta[rho_r]) * time);
    return decay_to_fill(theta[rho_s], time, V(1),
                         growth - lane::exp(lane::exp(moved[rho_r]) * time), moved[rho_s]);
  }

  /// With one size to set, only the early level can be held.
  template <class V>
  NADIR_INLINE static V hold_levels(const std::array<V, effects>& theta, V early, V /*late*/,
                                    std::array<V, effects>& moved) {
    moved[m0] += lane::log(Curve<V>(theta).value(early).f / Curve<V>(moved).value(early).f);
    return V(0);
  }
};

}  // namespace nadir
