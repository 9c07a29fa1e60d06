// Cohorts from the prior of an Ornstein-Uhlenbeck model.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/calibrate/experiment.hpp"
#include "host/models/ou/ou_model.hpp"

namespace nadir {

inline constexpr DesignDefaults ou_design_defaults{8, 60, Spacing::irregular, 2};

/// Patient i is in group `of_patient[i mod n]`.
struct Grouping {
  std::vector<std::string> names;
  std::vector<int> of_patient;
};

/// calibrate.groups of equal size.
Grouping simulated_grouping(const Settings& settings);

/// Leaves a schedule with the patients and days that a fit would model, and gives its groups: the
/// user's own, unless calibrate.groups is given.
Grouping prepare_ou_schedule(Cohort& schedule, Settings settings);

/// Simulates under `simulated` and fits under `fitted`.
Experiment ou_experiment(OuKind kind, const TrialDesign& design, const Grouping& grouping,
                         Settings simulated, Settings fitted);

}  // namespace nadir
