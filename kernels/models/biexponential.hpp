// f(t) = m0 (pi_r exp(rho_r t) + (1 - pi_r) exp(rho_s t)), of Myklebust et al.
#pragma once

#include "kernels/models/curve.hpp"

namespace nadir {

struct Biexponential {
  static constexpr const char* name = "biexponential";
  static constexpr int effects = 4;
  static constexpr int rho_s = 0, rho_r = 1, pi_r = 2, m0 = 3;
  static constexpr std::array<Effect, effects> kinds{Effect::rho_s, Effect::rho_r, Effect::pi_r,
                                                     Effect::m0};

  /// f(t) as it is written above, from the effects on their natural scales.
  static double formula(const double* effect, double t) {
    return effect[m0] * (effect[pi_r] * std::exp(effect[rho_r] * t) +
                         (1 - effect[pi_r]) * std::exp(effect[rho_s] * t));
  }

  /// Completes `moved`, whose rates are new, so that f is as it was at two times. Returns the log
  /// Jacobian; something is NaN if no positive shares can do that.
  template <class V>
  NADIR_INLINE static V hold_levels(const std::array<V, effects>& theta, V early, V late,
                                    std::array<V, effects>& moved) {
    using Levels = std::array<V, 2>;
    const auto levels = [&](V rate) {
      return Levels{lane::exp(rate * early), lane::exp(rate * late)};
    };
    const auto cross = [](const Levels& a, const Levels& b) { return a[1] * b[0] - a[0] * b[1]; };
    const Levels growth = levels(lane::exp(theta[rho_r]));
    const Levels decay = levels(-lane::exp(theta[rho_s]));
    const Levels new_growth = levels(lane::exp(moved[rho_r]));
    const Levels new_decay = levels(-lane::exp(moved[rho_s]));

    // f is linear in the two parts' sizes, here in units of the old sensitive part: Cramer's rule.
    const V odds = lane::exp(theta[pi_r]);
    const V determinant = cross(new_growth, new_decay);
    const V resistant = (odds * cross(growth, new_decay) + cross(decay, new_decay)) / determinant;
    const V sensitive = (odds * cross(new_growth, growth) + cross(new_growth, decay)) / determinant;
    moved[pi_r] = lane::log(resistant / sensitive);
    moved[m0] += lane::log((resistant + sensitive) / (odds + V(1)));
    return lane::log(odds / resistant / sensitive * (cross(growth, decay) / determinant));
  }

  /// Completes `moved`, whose resistant part is new, with the rho_s that keeps f as it was at one
  /// time. Returns the log Jacobian, which is NaN if no decay can do that.
  template <class V>
  NADIR_INLINE static V hold_by_decay(const std::array<V, effects>& theta, V time,
                                      std::array<V, effects>& moved) {
    const V odds = lane::exp(theta[pi_r]);
    const V new_odds = lane::exp(moved[pi_r]);
    // Sizes are in units of the new sensitive part's start.
    const V size = (V(1) + new_odds) / (V(1) + odds);
    const V gap = size * odds * lane::exp(lane::exp(theta[rho_r]) * time) -
                  new_odds * lane::exp(lane::exp(moved[rho_r]) * time);
    return decay_to_fill(theta[rho_s], time, size, gap, moved[rho_s]);
  }

  /// One patient's curve.
  template <class V>
  class Curve {
   public:
    /// The derivatives of f are sums of these, and of these times t.
    using Parts = std::array<V, 2>;

    /// From (log(-rho_s), log(rho_r), logit(pi_r), log(m0)).
    NADIR_INLINE explicit Curve(const std::array<V, effects>& theta)
        : rho_s_(-lane::exp(theta[rho_s])), rho_r_(lane::exp(theta[rho_r])) {
      // Neither share is taken from 1, so both stay accurate when the other is close to it.
      const V odds = lane::exp(-lane::abs(theta[pi_r]));
      const V larger = V(1) / (V(1) + odds);
      resistant_share_ = lane::select(theta[pi_r] > V(0), larger, odds * larger);
      sensitive_share_ = lane::select(theta[pi_r] > V(0), odds * larger, larger);
      const V start = lane::exp(theta[m0]);
      resistant_ = start * resistant_share_;
      sensitive_ = start * sensitive_share_;
    }

    NADIR_INLINE CurveValue<Parts, V> value(V t) const {
      const Parts parts{exp_of_product(rho_r_, t), exp_of_product(rho_s_, t)};
      return {resistant_ * parts[0] + sensitive_ * parts[1], parts};
    }

    /// The gradient in theta of a weighted sum of f over visits, from the same sums of the parts.
    NADIR_INLINE std::array<V, effects> gradient(const Parts& sums, const Parts& timed) const {
      const V resistant = resistant_ * sums[0];
      const V sensitive = sensitive_ * sums[1];
      return {rho_s_ * sensitive_ * timed[1], rho_r_ * resistant_ * timed[0],
              sensitive_share_ * resistant - resistant_share_ * sensitive, resistant + sensitive};
    }

   private:
    V rho_s_, rho_r_, resistant_share_, sensitive_share_, resistant_, sensitive_;
  };
};

}  // namespace nadir
