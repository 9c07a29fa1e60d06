// Cohorts from the prior of an Ornstein-Uhlenbeck model.
#include <algorithm>
#include <cmath>

#include "host/analysis/calibrate/experiment.hpp"
#include "host/core/errors.hpp"
#include "host/data/units.hpp"
#include "host/models/ou/ou_posterior.hpp"

namespace nadir {
namespace {

/// Patient i is in group `of_patient[i mod n]`.
struct Grouping {
  std::vector<std::string> names;
  std::vector<int> of_patient;
};

Parameters ou_truth(const OuModel& model, const OuParameters& drawn) {
  Parameters truth{{"theta", drawn.theta}, {"sigma", drawn.sigma}, {"mu", drawn.mu}};
  if (!model.tau.fixed()) truth["tau"] = {drawn.tau};
  if (!model.mu_mean.fixed()) truth["mu_mean"] = {drawn.mu_mean};
  if (!model.mu_sd.fixed()) truth["mu_sd"] = {drawn.mu_sd};
  return truth;
}

double cohort_ou_log_likelihood(const OuModel& model, const OuCohort& cohort, double fixed_tau,
                                const Parameters& parameters) {
  const OuParameters values{.theta = parameters.at("theta"),
                            .sigma = parameters.at("sigma"),
                            .tau = model.tau.fixed() ? fixed_tau : parameters.at("tau")[0],
                            .mu = parameters.at("mu")};
  double total = 0;
  for (std::size_t index = 0; index < cohort.series.size(); ++index) {
    const OuSeries& series = cohort.series[index];
    total +=
        ou_log_likelihood(model, values.process(index, series.group), series.years, series.values);
  }
  return total;
}

struct OuSimulator {
  TrialDesign design;
  Grouping grouping;
  OuModel model;
  OuModel fitted_model;
  std::vector<double> first;

  Trial operator()(RandomKey key) const {
    Random random(key);
    const OuParameters drawn = draw_ou_prior(model, grouping.names.size(), design.size, random);
    OuCohort cohort{.groups = grouping.names};
    for (const Patient& patient : planned_patients(design, random)) {
      const std::size_t index = cohort.series.size();
      OuSeries series{patient.id, grouping.of_patient[index % grouping.of_patient.size()]};
      for (const Visit& visit : patient.visits) series.years.push_back(visit.time / days_per_year);
      const double start = model.origin + model.unit * (first[0] + first[1] * random.normal());
      series.values = simulate_ou_values(model, drawn.process(index, series.group), series.years,
                                         start, random);
      const auto representable = [](double value) {
        return std::isfinite(static_cast<float>(value));
      };
      if (!std::ranges::all_of(series.values, representable)) {
        throw InputError("the prior gives a value that cannot be represented; narrow the prior.");
      }
      cohort.series.push_back(std::move(series));
    }
    return {.truth = ou_truth(model, drawn),
            .posterior = [fitted = fitted_model, cohort] { return ou_posterior(fitted, cohort); },
            .log_likelihood =
                [simulated = model, cohort, tau = drawn.tau](const Parameters& parameters) {
                  return cohort_ou_log_likelihood(simulated, cohort, tau, parameters);
                }};
  }
};

Grouping equal_groups(int groups) {
  Grouping grouping;
  for (int group = 0; group < groups; ++group) {
    grouping.names.push_back("G" + std::to_string(group + 1));
    grouping.of_patient.push_back(group);
  }
  return grouping;
}

/// Leaves the schedule with the patients and days that a fit would model, and gives their groups.
Grouping prepare_ou_schedule(Cohort& schedule, const Dataset& data, OuCohortOptions options) {
  options.censored_at_limit = true;  // only the times matter
  const OuCohort cohort = prepare_for_ou(schedule, data, options);
  Grouping grouping{cohort.groups};
  schedule.patients.clear();
  for (const OuSeries& series : cohort.series) {
    grouping.of_patient.push_back(series.group);
    Patient& patient = schedule.patients.emplace_back(Patient{series.id});
    for (const double years : series.years) patient.visits.push_back({years * days_per_year});
  }
  return grouping;
}

}  // namespace

Experiments make_experiments(const OuCalibration& options, const DesignGrid& grid,
                             const Dataset* data, Cohort* schedule) {
  Grouping grouping =
      data != nullptr ? prepare_ou_schedule(*schedule, *data, options.cohort) : equal_groups(2);
  if (options.groups) grouping = equal_groups(*options.groups);
  Experiments experiments;
  for (const TrialDesign& design : grid_designs(grid, schedule)) {
    OuSimulator simulator{design, grouping, options.simulated, options.fitted, options.first};
    const double noise = design.noise.value_or(options.simulated.tau.half_normal);
    simulator.model.tau = OuPrior::half_normal_of(noise);
    // The fitted model keeps a scale of its own.
    if (options.fitted.tau.half_normal == options.simulated.tau.half_normal)
      simulator.fitted_model.tau = simulator.model.tau;
    experiments.of_design.push_back({design, noise, simulator});
  }
  return experiments;
}

}  // namespace nadir
