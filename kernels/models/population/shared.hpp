// The shared parameters of a curve model and their priors, as both host and kernels read them.
#pragma once

#include <array>

#include "kernels/models/curves/effect.hpp"
#include "kernels/models/errors/family.hpp"

namespace nadir {

/// Positions in the vector of shared parameters, for a curve with `effects` effects. The population
/// reads the first two groups, and the measurements the last.
struct SharedIndex {
  int effects;

  constexpr int alpha(int effect) const { return effect; }
  constexpr int log_omega(int effect) const { return effects + effect; }
  constexpr int noise(int parameter) const { return 2 * effects + parameter; }
  constexpr int size() const { return noise(max_noise_parameters); }
  constexpr int used(const ErrorFamily& error) const { return noise(error.parameters()); }
};

inline constexpr int max_shared = SharedIndex{max_effects}.size();
using SharedVector = std::array<double, max_shared>;

/// Of a shared parameter x: Normal(centre, sd), or exp(x) ~ HalfNormal(exp(centre)).
struct Prior {
  enum class Family { normal, half_normal };
  Family family = Family::normal;
  double centre = 0;
  double sd = 1;  ///< for a half-normal, about the SD of x

  bool operator==(const Prior&) const = default;
};

struct PriorTerm {
  double log_density;  ///< up to a constant
  double slope;
};

NADIR_INLINE PriorTerm log_prior_of(const Prior& prior, double x) {
  if (prior.family == Prior::Family::normal) {
    const double z = (x - prior.centre) / prior.sd;
    return {-0.5 * z * z, -z / prior.sd};
  }
  const double squared = std::exp(2 * (x - prior.centre));
  return {x - 0.5 * squared, 1 - squared};
}

enum class Baseline {
  pooled,       ///< log m0 is an effect like the others
  first_value,  ///< log m0 ~ Normal(log of the patient's first value, xi)
};

}  // namespace nadir
