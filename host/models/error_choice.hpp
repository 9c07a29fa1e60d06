// What `--error auto` does: it weighs error families by how well they predict a new patient's
// values.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "host/engine/context.hpp"
#include "host/engine/sampler_settings.hpp"
#include "host/models/model_options.hpp"
#include "host/models/population.hpp"

namespace nadir {

struct WeighedError {
  ErrorFamily family;
  /// The expected log density of new patients' values, less the chosen family's, with its standard
  /// error over patients.
  double difference = 0;
  double difference_se = 0;
};

struct ModelChoice {
  ModelSpec model;
  std::vector<WeighedError> evidence;  ///< best first; empty if there was nothing to choose
};

/// About the posterior mean, from a short fit on the CPU without covariates.
Population pilot_population(const ModelSpec& model, std::span<const Patient* const> patients,
                            const SamplerSettings& sampler, const Context& context);

/// Settles what the options leave open from these patients alone, who are from a prepared cohort
/// with values in `unit`. It runs on the CPU.
ModelChoice choose_model(const ModelOptions& options, std::span<const Patient* const> patients,
                         std::string_view unit, const SamplerSettings& sampler,
                         const Context& context);

}  // namespace nadir
