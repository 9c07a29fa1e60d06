// f(t) = m0 (exp(rho_r t) + exp(rho_s t) - 1), of Stein and Fojo.
#pragma once

#include "kernels/models/curves/effect.hpp"

namespace nadir {

struct SteinFojo {
  static constexpr const char* name = "stein-fojo";
  static constexpr const char* formula = "m0 (exp(rho_r t) + exp(rho_s t) - 1)";
  static constexpr std::array effects{
      Effect{"rho_s", "Decay rate -rho_s", Transform::log_of_negative, -0.015, Rate::decay},
      Effect{"rho_r", "Growth rate rho_r", Transform::log, 0.005, Rate::growth}, m0_effect};

  template <class T>
  NADIR_INLINE static T value(const std::array<T, 3>& effect, const T& t) {
    const auto& [rho_s, rho_r, m0] = effect;
    return m0 * (expm1(rho_r * t) + exp(rho_s * t));
  }
};

}  // namespace nadir
