// Tumour growth under a treatment whose effect wanes, of Claret et al. (2009).
#pragma once

#include "kernels/models/curves/effect.hpp"

namespace nadir {

struct Claret {
  static constexpr const char* name = "claret";
  static constexpr const char* formula =
      "m0 exp(growth t - (inhibition / waning) (1 - exp(-waning t)))";
  static constexpr std::array effects{
      Effect{"growth", "Growth rate", Transform::log, 0.002, Rate::growth},
      Effect{"inhibition", "Initial inhibition", Transform::log, 0.01, Rate::decay},
      Effect{"waning", "Waning of inhibition", Transform::log, 0.01, Rate::decay}, m0_effect};

  template <class T>
  NADIR_INLINE static T value(const std::array<T, 4>& effect, const T& t) {
    const auto& [g, p, c, m0] = effect;
    return m0 * exp(g * t + p / c * expm1(-c * t));
  }
};

}  // namespace nadir
