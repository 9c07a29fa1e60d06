// A sensitive part that decays and a resistant one that grows, of Myklebust et al.
#pragma once

#include "kernels/math/triangular.hpp"
#include "kernels/models/curves/effect.hpp"

namespace nadir {

struct Biexponential {
  static constexpr const char* name = "biexponential";
  static constexpr const char* formula = "m0 (pi_r exp(rho_r t) + (1 - pi_r) exp(rho_s t))";
  static constexpr std::array effects{
      Effect{"rho_s", "Decay rate -rho_s", Transform::log_of_negative, -0.015, Rate::decay},
      Effect{"rho_r", "Growth rate rho_r", Transform::log, 0.005, Rate::growth},
      Effect{"pi_r", "Resistant share pi_r", Transform::logit, 0.01}, m0_effect};

  template <class T>
  NADIR_INLINE static T value(const std::array<T, 4>& effect, const T& t) {
    const auto& [rho_s, rho_r, pi_r, m0] = effect;
    return m0 * (pi_r * exp(rho_r * t) + (1 - pi_r) * exp(rho_s * t));
  }

  // The rest is optional, and there for speed: see kernels/models/curves/hooks.hpp.
  enum { rho_s, rho_r, pi_r, m0 };

  /// The derivatives of f are sums of the two exponentials, and of those times t.
  template <class V>
  class Gradient {
   public:
    struct Value {
      V f, growth, decay;
    };

    NADIR_INLINE explicit Gradient(const Vector<V, 4>& theta)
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

    NADIR_INLINE Value at(V t) const {
      // With the change of base on the rate, it leaves the loop over visits.
      const V growth = lane::exp2((rho_r_ * V(std::numbers::log2e)) * t);
      const V decay = lane::exp2((rho_s_ * V(std::numbers::log2e)) * t);
      return {resistant_ * growth + sensitive_ * decay, growth, decay};
    }

    NADIR_INLINE static void add(Vector<V, 4>& sums, V weight, V t, const Value& value) {
      sums[0] += weight * t * value.decay;
      sums[1] += weight * t * value.growth;
      sums[2] += weight * value.growth;
      sums[3] += weight * value.decay;
    }

    NADIR_INLINE Vector<V, 4> finish(const Vector<V, 4>& sums) const {
      const V resistant = resistant_ * sums[2];
      const V sensitive = sensitive_ * sums[3];
      return {rho_s_ * sensitive_ * sums[0], rho_r_ * resistant_ * sums[1],
              sensitive_share_ * resistant - resistant_share_ * sensitive, resistant + sensitive};
    }

   private:
    V rho_s_, rho_r_, resistant_share_, sensitive_share_, resistant_, sensitive_;
  };

  template <class V>
  NADIR_INLINE static V hold_levels(const Vector<V, 4>& theta, V early, V late,
                                    Vector<V, 4>& moved) {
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

  template <class V>
  NADIR_INLINE static V hold_by_first(const Vector<V, 4>& theta, V time, Vector<V, 4>& moved) {
    const V odds = lane::exp(theta[pi_r]);
    const V new_odds = lane::exp(moved[pi_r]);
    // Sizes are in units of the new sensitive part's start.
    const V size = (V(1) + new_odds) / (V(1) + odds);
    const V fall = lane::exp(theta[rho_s]) * time;
    const V level = size * lane::exp(-fall);
    const V new_level = level + (size * odds * lane::exp(lane::exp(theta[rho_r]) * time) -
                                 new_odds * lane::exp(lane::exp(moved[rho_r]) * time));
    const V new_fall = -lane::log(new_level);
    moved[rho_s] = lane::log(new_fall / time);
    return lane::log(level * fall / (new_level * new_fall));
  }
};

}  // namespace nadir
