// The curve's forecasts from thousands of histories, quickly and roughly.
#pragma once

#include <span>
#include <vector>

#include "host/engine/context.hpp"
#include "host/models/curve_posterior.hpp"
#include "host/models/forecast/forecaster.hpp"

namespace nadir {

/// A model at one value of its population, from a short fit. It has no covariates, so no patient is
/// forecast from coefficients that their own future shaped.
struct QuickModel {
  QuickModel(ModelSpec spec, std::span<const Patient* const> patients,
             const SamplerSettings& settings, Target device, const Context& context);

  ModelSpec model;
  SamplerSettings sampler;
  Target target;
  Population population;
  Monitoring monitoring;
};

/// From each member's values up to their cut-off. Every history gets the same short run, with no
/// check of convergence and no Monte Carlo error; its random numbers depend on the others in the
/// call.
std::vector<Risk> history_risks(const QuickModel& quick, const ForecastSettings& forecast,
                                std::span<const Member> histories, const Context& context);

}  // namespace nadir
