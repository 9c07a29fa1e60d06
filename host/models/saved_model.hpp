// All that forecasting a new patient needs, and nothing of any one patient.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/data/encoding.hpp"
#include "host/models/forecast/correction.hpp"
#include "host/models/model_options.hpp"
#include "host/models/monitoring.hpp"
#include "host/models/population.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

inline constexpr std::size_t most_saved_draws = 4096;

struct SavedModel {
  ModelSpec spec;
  std::vector<Population> population;  ///< posterior draws
  Monitoring monitoring;

  std::optional<Encoding> encoding;
  Censoring censoring = Censoring::left;
  double baseline_window = 0;  ///< days
  std::string marker;
  std::string unit;
  double days_per_time = 1;   ///< the unit in which the fitted file gave its times
  std::string rule_settings;  ///< those of [progression] that the fit was given, a KEY=VALUE a line
  std::optional<ProgressionRule> rule;   ///< in force in the fit, in `unit`; 0.1.1 kept none
  std::optional<Correction> correction;  ///< for that rule; empty if none was learned
  bool first_format = false;             ///< saved by 0.1.1, which learned none
  std::size_t patients = 0;
  bool converged = false;
};

}  // namespace nadir
