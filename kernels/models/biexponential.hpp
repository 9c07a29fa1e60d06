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

  /// One patient's curve.
  template <class V>
  class Curve {
   public:
    /// The derivatives of f are sums of these terms.
    using Terms = std::array<V, 4>;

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

    NADIR_INLINE V value(V t, Terms& terms) const {
      const V resistant = resistant_ * exp_of_product(rho_r_, t);
      const V sensitive = sensitive_ * exp_of_product(rho_s_, t);
      terms = {resistant, sensitive, resistant * t, sensitive * t};
      return resistant + sensitive;
    }

    /// The gradient in theta of a weighted sum of f over visits, from the same sum of the terms.
    NADIR_INLINE std::array<V, effects> gradient(const Terms& sums) const {
      const auto& [resistant, sensitive, resistant_t, sensitive_t] = sums;
      return {rho_s_ * sensitive_t, rho_r_ * resistant_t,
              sensitive_share_ * resistant - resistant_share_ * sensitive, resistant + sensitive};
    }

   private:
    V rho_s_, rho_r_, resistant_share_, sensitive_share_, resistant_, sensitive_;
  };
};

}  // namespace nadir
