#include "host/analysis/simulate/simulated_trial.hpp"

#include <fmt/core.h>

namespace nadir {
namespace {

enum TrialStream : std::uint32_t { trial_prevalences, trial_covariates, trial_patients };

/// The last two covariates, which have the effects, are as often 1 as 0.
std::vector<double> covariate_prevalences(std::size_t count, std::uint64_t seed) {
  Random random(seed, {trial_prevalences});
  std::vector<double> prevalences(count, 0.5);
  for (std::size_t j = 0; j + 2 < count; ++j) prevalences[j] = 0.15 + 0.45 * random.uniform();
  return prevalences;
}

Design binary_covariates(const std::vector<double>& prevalences, std::size_t patients,
                         std::uint64_t seed) {
  Design design;
  for (std::size_t j = 0; j < prevalences.size(); ++j) {
    design.columns.push_back(fmt::format("x{:02}", j + 1));
  }
  Random random(seed, {trial_covariates});
  for (std::size_t i = 0; i < patients; ++i) {
    for (const double share : prevalences) design.values.push_back(random.uniform() < share);
  }
  return design;
}

EventTime progression_free(const ProgressionRule& rule, const Patient& patient) {
  const auto progression = standing_at(rule, patient.visits).progression;
  return {progression ? progression->day : patient.visits.back().time, progression.has_value()};
}

}  // namespace

SimulatedTrial simulate_trial(const TrialOptions& options, const Context& context) {
  context.begin();
  const std::vector<double> prevalences = covariate_prevalences(options.covariates, options.seed);
  SimulatedTrial trial{options, binary_covariates(prevalences, options.patients, options.seed)};
  // With covariates of 0 and 1 in place of centred ones, alpha is to stay the population's mean.
  Simulation uncentred = options.simulation;
  const Effects offsets = uncentred.population.offsets(uncentred.model, prevalences);
  for (int k = 0; k < uncentred.model.curve.size(); ++k)
    uncentred.population.shared.at(uncentred.model.index().alpha(k)) -= offsets.at(k);
  trial.simulated = simulate_cohort(uncentred, options.patients, trial.covariates,
                                    derive_key(options.seed, {trial_patients}));
  context.throw_if_cancelled();

  Cohort& cohort = trial.simulated.cohort;
  cohort.unit = options.rule.unit;
  std::size_t values = 0;
  std::size_t progressed = 0;
  for (const Patient& patient : cohort.patients) {
    trial.progression_free.push_back(progression_free(options.rule.stated, patient));
    values += patient.visits.size();
    progressed += trial.progression_free.back().event ? 1 : 0;
  }
  trial.findings.facts["unit"] = cohort.unit;
  trial.findings.verdict.push_back(fmt::format(
      "Simulated {} with {}{}; {} progressed.", counted(cohort.patients.size(), "patient"),
      counted(values, "value"), cohort.unit.empty() ? "" : " in " + cohort.unit, progressed));
  return trial;
}

}  // namespace nadir
