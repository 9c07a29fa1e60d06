// The files and the report of a simulated trial.
#include <fmt/format.h>

#include <algorithm>

#include "host/analysis/simulate/simulated_trial.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

/// Without a detection limit a censored value is a bare zero, as labs report it.
void write_measurements(const SimulatedTrial& trial, Result& result) {
  const bool flagged = trial.options.simulation.detection_limit > 0;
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

void write_simulated_patients(const SimulatedTrial& trial, Result& result) {
  const Design& design = trial.covariates;
  const std::vector<EventTime>& outcomes = trial.progression_free;
  std::vector<std::string> columns{"patient", "pfs_time", "pfs_event"};
  columns.insert(columns.end(), design.columns.begin(), design.columns.end());
  CsvWriter csv(result.file("patients.csv"), columns);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    csv.row(trial.simulated.cohort.patients[i].id, outcomes[i].time, outcomes[i].event ? 1 : 0,
            std::span(design.values).subspan(i * design.columns.size(), design.columns.size()));
  }
  csv.close();
}

void write_true_effects(const SimulatedTrial& trial, Result& result) {
  const std::vector<std::string> names = trial.options.simulation.model.curve.effect_names();
  std::vector<std::string> columns{"patient", names.back()};
  columns.insert(columns.end(), names.begin(), names.end() - 1);
  CsvWriter csv(result.file("truth.csv"), columns);
  for (std::size_t i = 0; i < trial.simulated.effects.size(); ++i) {
    const auto effects = std::span(trial.simulated.effects[i]).first(names.size());
    csv.row(trial.simulated.cohort.patients[i].id, effects.back(), effects.first(names.size() - 1));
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
      const double day = patient.visits.back().time * step / points;
      curve.add(day, trial.options.simulation.model.curve.value(trial.simulated.effects[i], day));
    }
    Layer values{.mark = Mark::points, .label = "Simulated value", .colour = Colour::black};
    Layer limits{.mark = Mark::censored, .label = "Below the limit", .colour = Colour::black};
    for (const Visit& visit : patient.visits)
      (visit.censored ? limits : values).add(visit.time, visit.value);
    figure.panels.push_back({patient.id,
                             {"Time (days)"},
                             {.label = with_unit("Value", cohort.unit), .min = 0},
                             {curve, values, limits}});
  }
  return figure;
}

ResultTable true_population_table(const Simulation& simulation) {
  ResultTable table{.columns = {"Effect", "alpha", "omega"}, .title = "True population"};
  const std::vector<std::string> names = simulation.model.curve.effect_names();
  for (std::size_t k = 0; k < names.size(); ++k) {
    table.rows.push_back(
        {names[k], simulation.population.shared.at(k),
         significant(std::exp(simulation.population.shared.at(names.size() + k)))});
  }
  return table;
}

std::string simulation_methods(const SimulatedTrial& trial) {
  const Simulation& simulation = trial.options.simulation;
  std::vector<std::string> noise;
  for (int d = 0; const SharedParameter& parameter : shared_parameters(simulation.model)) {
    const double value = natural_scale(parameter.transform, simulation.population.shared.at(d++));
    if (parameter.effect < 0) noise.push_back(fmt::format("{} = {:g}", parameter.variable, value));
  }
  std::string text = fmt::format(
      "Patients were simulated from the {} model with {} ({}), at up to {} visits "
      "about {:g} days apart. Progression was {}{}.",
      simulation.model.curve.name,
      describe_error(simulation.model.error.family, trial.simulated.cohort.unit),
      fmt::join(noise, ", "), simulation.schedule.visits, simulation.schedule.spacing,
      describe_rule(trial.options.rule.stated, trial.simulated.cohort.unit),
      simulation.stop_at ? ", and ended follow-up" : "");
  if (simulation.min_positive > 0 || simulation.max_value) {
    text +=
        " Patients with too few measurable values or too large a value were drawn again, so a fit "
        "does not recover the true population exactly.";
  }
  return text;
}

}  // namespace

void present(const SimulatedTrial& trial, Result& result) {
  write_measurements(trial, result);
  write_simulated_patients(trial, result);
  write_true_effects(trial, result);
  result.add(trial.findings);
  result.report.sections.push_back(
      {"Simulated cohort",
       {simulated_patients_figure(trial), true_population_table(trial.options.simulation)}});
  result.report.title = "A simulated trial";
  result.report.methods = simulation_methods(trial);
}

}  // namespace nadir
