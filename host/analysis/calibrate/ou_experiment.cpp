#include "host/analysis/calibrate/ou_experiment.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/data/units.hpp"
#include "host/io/ou_files.hpp"
#include "host/models/ou/ou_posterior.hpp"
#include "host/options/ou_options.hpp"

namespace nadir {
namespace {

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
  std::vector<double> first;  ///< the mean and SD of the first value, free of every parameter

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
      if (!std::all_of(series.values.begin(), series.values.end(), representable)) {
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

}  // namespace

Grouping simulated_grouping(const Settings& settings) {
  const int groups =
      settings.integer_or_auto("calibrate.groups", {1, settings.number("ou.max_groups")})
          .value_or(2);
  Grouping grouping;
  for (int group = 0; group < groups; ++group) {
    grouping.names.push_back("G" + std::to_string(group + 1));
    grouping.of_patient.push_back(group);
  }
  return grouping;
}

Grouping prepare_ou_schedule(Cohort& schedule, Settings settings) {
  settings.set({"ou.censored", "limit"});  // only the times matter
  const OuCohort cohort = prepare_for_ou(schedule, load_ou_groups(schedule, settings),
                                         read_ou_cohort_options(settings));
  Grouping grouping{cohort.groups};
  schedule.patients.clear();
  for (const OuSeries& series : cohort.series) {
    grouping.of_patient.push_back(series.group);
    Patient& patient = schedule.patients.emplace_back(Patient{series.id});
    for (const double years : series.years) patient.visits.push_back({years * days_per_year});
  }
  return settings.text("calibrate.groups") == "auto" ? grouping : simulated_grouping(settings);
}

Experiment ou_experiment(OuKind kind, const TrialDesign& design, const Grouping& grouping,
                         Settings simulated, Settings fitted) {
  apply_noise(design, "ou.prior.tau", simulated, fitted);
  return {design, simulated.number("ou.prior.tau"),
          OuSimulator{design, grouping, read_ou_model(simulated, kind), read_ou_model(fitted, kind),
                      numbers_exactly(simulated, "simulate.ou.first", 2)}};
}

}  // namespace nadir
