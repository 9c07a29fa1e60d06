// A trial simulated from a curve model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/core/statistics.hpp"
#include "host/engine/context.hpp"
#include "host/models/progression.hpp"
#include "host/models/simulate.hpp"

namespace nadir {

struct TrialOptions {
  Simulation simulation;
  RuleOptions rule;  ///< the values are in its unit
  std::size_t patients = 0;
  std::size_t covariates = 0;  ///< binary
  std::uint64_t seed = 0;
};

struct SimulatedTrial {
  TrialOptions options;
  Design covariates;  ///< 0 or 1
  SimulatedCohort simulated;
  std::vector<EventTime> progression_free;  ///< of each patient
  Findings findings;
};

SimulatedTrial simulate_trial(const TrialOptions& options, const Context& context = {});

}  // namespace nadir
