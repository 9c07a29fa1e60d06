// The values of a curve model's shared parameters: one posterior draw, or a simulation's truth.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "host/core/random.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/models/model_spec.hpp"
#include "kernels/models/errors/noise.hpp"

namespace nadir {

/// A patient's effects, in the curve's order.
using Effects = std::array<double, max_effects>;

struct Population {
  SharedVector shared{};     ///< as the kernels hold it, but in the values' own unit
  std::vector<double> beta;  ///< [regression][covariate]

  /// x . beta for each effect.
  Effects offsets(const ModelSpec& model, std::span<const double> covariates) const;
  Noise<double> noise(const ModelSpec& model) const;

  /// A new patient's natural effects, from standard normal numbers. `first_value` serves only where
  /// m0 is anchored on it.
  Effects patient(const ModelSpec& model, std::span<const double> covariates,
                  const Effects& normals, double first_value = 1) const;
};

/// A standardised error.
double draw_error(Tails tails, Random& random);
/// A result for the curve's value f; minus infinity for a false zero.
double draw_value(const ErrorFamily& family, const Noise<double>& noise, double f, Random& random);

/// At most `count` of a fit's draws, evenly spaced as `spaced_draws` takes them.
std::vector<Population> population_draws(const ModelSpec& model, const DrawStore& store,
                                         std::size_t count);

}  // namespace nadir
