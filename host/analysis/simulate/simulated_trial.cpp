#include "host/analysis/simulate/simulated_trial.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/core/statistics.hpp"
#include "host/io/csv_writer.hpp"
#include "host/models/progression.hpp"
#include "host/options/forecast_options.hpp"
#include "host/report/result.hpp"
#include "kernels/models/curves.hpp"

namespace nadir {
namespace {

enum TrialStream : std::uint32_t { trial_prevalences, trial_covariates, trial_patients };

std::vector<Effect> effect_kinds(CurveKind curve) {
  return visit_curve(curve, []<class Model>(Model) {
    return std::vector<Effect>(Model::kinds.begin(), Model::kinds.end());
  });
}

std::vector<double> effect_list(const Settings& settings, std::string_view key, Bounds bounds) {
  std::vector<double> list = settings.numbers(key, bounds);
  if (list.size() != max_effects) settings.refuse(key, "give four numbers: rho_s, rho_r, pi_r, m0");
  return list;
}

PopulationValues read_population(CurveKind curve, std::size_t covariates,
                                 const Settings& settings) {
  const std::vector<double> alpha = effect_list(settings, "simulate.curve.alpha", {-50, 50});
  const std::vector<double> omega = effect_list(settings, "simulate.curve.omega", {0, 50});
  PopulationValues population;
  population.sigma = settings.number("simulate.curve.noise", not_negative);
  population.proportional = settings.number("simulate.curve.proportional", not_negative);
  const std::vector<Effect> kinds = effect_kinds(curve);
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    population.alpha[k] = alpha[static_cast<std::size_t>(kinds[k])];
    population.omega[k] = omega[static_cast<std::size_t>(kinds[k])];
    std::vector<double>& beta = population.beta[k];
    if (kinds[k] == Effect::rho_r && covariates >= 1) {
      beta.resize(covariates);
      beta[covariates - 1] = settings.number("simulate.curve.rho_r_effect");
    } else if (kinds[k] == Effect::pi_r && covariates >= 2) {
      beta.resize(covariates);
      beta[covariates - 2] = settings.number("simulate.curve.pi_r_effect");
    }
  }
  return population;
}

Simulation read_simulation(CurveKind curve, std::size_t covariates, const Settings& settings) {
  const auto number = [&](const std::string& name, Bounds bounds) {
    return settings.number("simulate.curve." + name, bounds);
  };
  Simulation simulation;
  simulation.curve = curve;
  simulation.error =
      settings.choice<ErrorModel>("curve.error", {{"auto", ErrorModel::additive},
                                                  {"additive", ErrorModel::additive},
                                                  {"combined", ErrorModel::combined},
                                                  {"lognormal", ErrorModel::lognormal}});
  simulation.population = read_population(curve, covariates, settings);
  simulation.schedule = {.visits = settings.integer("simulate.curve.visits", {1, 100'000}),
                         .spacing = number("spacing", {0.01, 3650}),
                         .jitter = number("jitter", {0, 0.49}),
                         .missed = number("missed", unit_interval),
                         .staggered = number("staggered", unit_interval),
                         .dropout = number("dropout", unit_interval)};
  const bool lognormal = simulation.error == ErrorModel::lognormal;
  simulation.resolution = settings.number_or_auto("simulate.curve.resolution", not_negative)
                              .value_or(lognormal ? 1e-5 : 0.01);
  simulation.detection_limit =
      settings.number_or_auto("simulate.curve.detection_limit", not_negative)
          .value_or(lognormal ? 0.01 : 0);
  simulation.never_responders = number("never_responders", unit_interval);
  simulation.min_positive =
      std::min(settings.integer("simulate.curve.min_positive"), simulation.schedule.visits);
  if (const double most = number("max_value", not_negative); most > 0) simulation.max_value = most;
  return simulation;
}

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

/// Without a detection limit a censored value is a bare zero, as labs report it.
void write_measurements(const SimulatedTrial& trial, Result& result) {
  const bool flagged = trial.simulation.detection_limit > 0;
  std::vector<std::string> columns{"patient", "time", "value"};
  if (flagged) columns.emplace_back("censored");
  CsvWriter csv(result.file("measurements.csv"), columns);
  for (const Patient& patient : trial.simulated.cohort.patients) {
    for (const Visit& visit : patient.visits) {
      csv.cell(patient.id);
      csv.cell(visit.time);
      csv.cell(visit.value);
      if (flagged) csv.cell(visit.censored ? 1 : 0);
      csv.end_row();
    }
  }
  csv.close();
}

void write_simulated_patients(const SimulatedTrial& trial, const std::vector<EventTime>& outcomes,
                              Result& result) {
  const Design& design = trial.covariates;
  std::vector<std::string> columns{"patient", "pfs_time", "pfs_event"};
  columns.insert(columns.end(), design.columns.begin(), design.columns.end());
  CsvWriter csv(result.file("patients.csv"), columns);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    csv.cell(trial.simulated.cohort.patients[i].id);
    csv.cell(outcomes[i].time);
    csv.cell(outcomes[i].event ? 1 : 0);
    for (std::size_t j = 0; j < design.columns.size(); ++j) {
      csv.cell(static_cast<int>(design.values[i * design.columns.size() + j]));
    }
    csv.end_row();
  }
  csv.close();
}

void write_true_effects(const SimulatedTrial& trial, Result& result) {
  const std::vector<std::string> names = effect_names(trial.simulation.curve);
  std::vector<std::string> columns{"patient", names.back()};
  columns.insert(columns.end(), names.begin(), names.end() - 1);
  CsvWriter csv(result.file("truth.csv"), columns);
  for (std::size_t i = 0; i < trial.simulated.effects.size(); ++i) {
    csv.cell(trial.simulated.cohort.patients[i].id);
    csv.cell(trial.simulated.effects[i][names.size() - 1]);
    for (std::size_t k = 0; k + 1 < names.size(); ++k) csv.cell(trial.simulated.effects[i][k]);
    csv.end_row();
  }
  csv.close();
}

Figure simulated_patients_figure(const SimulatedTrial& trial) {
  constexpr std::size_t shown = 12;
  constexpr int points = 60;
  const Cohort& cohort = trial.simulated.cohort;
  Figure figure{.name = "simulated_patients", .title = "The first simulated patients"};
  for (std::size_t i = 0; i < std::min(shown, cohort.patients.size()); ++i) {
    const Patient& patient = cohort.patients[i];
    Layer curve{Mark::line, "True curve"};
    for (int step = 0; step <= points; ++step) {
      curve.x.push_back(patient.visits.back().time * step / points);
      curve.y.push_back(
          curve_value(trial.simulation.curve, trial.simulated.effects[i], curve.x.back()));
    }
    Layer values{.mark = Mark::points, .label = "Simulated value", .colour = Colour::black};
    Layer limits{.mark = Mark::censored, .label = "Below the limit", .colour = Colour::black};
    for (const Visit& visit : patient.visits) {
      Layer& layer = visit.censored ? limits : values;
      layer.x.push_back(visit.time);
      layer.y.push_back(visit.value);
    }
    figure.panels.push_back({patient.id,
                             {"Time (days)"},
                             {.label = with_unit("Value", cohort.unit), .min = 0},
                             {curve, values, limits}});
  }
  return figure;
}

ResultTable true_population_table(const Simulation& simulation) {
  ResultTable table{.columns = {"Effect", "alpha", "omega"}, .title = "True population"};
  const std::vector<std::string> names = effect_names(simulation.curve);
  for (std::size_t k = 0; k < names.size(); ++k) {
    table.rows.push_back(
        {names[k], simulation.population.alpha[k], simulation.population.omega[k]});
  }
  return table;
}

std::string simulation_methods(const SimulatedTrial& trial) {
  const Simulation& simulation = trial.simulation;
  std::string text = fmt::format(
      "Patients were simulated from the {} model with {} error of SD {:g}, at up to {} visits "
      "about {:g} days apart. Progression was {}{}.",
      curve_name(simulation.curve), error_name(simulation.error), simulation.population.sigma,
      simulation.schedule.visits, simulation.schedule.spacing,
      describe_rule(trial.rule, trial.simulated.cohort.unit),
      simulation.stop_at ? ", and ended follow-up" : "");
  if (simulation.min_positive > 0 || simulation.max_value) {
    text +=
        " Patients with too few measurable values or too large a value were drawn again, so a fit "
        "does not recover the true population exactly.";
  }
  return text;
}

}  // namespace

SimulatedTrial simulate_trial(CurveKind curve, const Settings& settings) {
  const auto patients = static_cast<std::size_t>(
      settings.integer("simulate.size", {1, settings.number("limits.patients")}));
  const auto covariates = static_cast<std::size_t>(
      settings.integer("simulate.curve.covariates", {0, settings.number("limits.covariates")}));
  SimulatedTrial trial;
  trial.simulation = read_simulation(curve, covariates, settings);
  trial.rule = read_rule_options(settings).stated;
  if (settings.flag("simulate.curve.stop_at_progression")) trial.simulation.stop_at = trial.rule;

  const std::vector<double> prevalences = covariate_prevalences(covariates, settings.seed());
  trial.covariates = binary_covariates(prevalences, patients, settings.seed());
  // With covariates of 0 and 1 in place of centred ones, alpha is to stay the population's mean.
  Simulation uncentred = trial.simulation;
  for (int k = 0; k < max_effects; ++k) {
    const std::vector<double>& beta = uncentred.population.beta[k];
    for (std::size_t j = 0; j < beta.size(); ++j) {
      uncentred.population.alpha[k] -= beta[j] * prevalences[j];
    }
  }
  trial.simulated = simulate_cohort(uncentred, patients, trial.covariates,
                                    derive_key(settings.seed(), {trial_patients}));
  trial.simulated.cohort.unit = read_rule_options(settings).unit;
  return trial;
}

void write_trial(const SimulatedTrial& trial, Result& result) {
  const Cohort& cohort = trial.simulated.cohort;
  std::vector<EventTime> outcomes;
  std::size_t values = 0;
  std::size_t progressed = 0;
  for (const Patient& patient : cohort.patients) {
    outcomes.push_back(progression_free(trial.rule, patient));
    values += patient.visits.size();
    progressed += outcomes.back().event ? 1 : 0;
  }
  write_measurements(trial, result);
  write_simulated_patients(trial, outcomes, result);
  write_true_effects(trial, result);
  result.record("unit", cohort.unit);
  result.report.findings.push_back(fmt::format(
      "Simulated {} with {}{}; {} progressed.", counted(outcomes.size(), "patient"),
      counted(values, "value"), cohort.unit.empty() ? "" : " in " + cohort.unit, progressed));
  result.report.sections.push_back(
      {"Simulated cohort",
       {simulated_patients_figure(trial), true_population_table(trial.simulation)}});
  result.report.title = "A simulated trial";
  result.report.methods = simulation_methods(trial);
}

}  // namespace nadir
