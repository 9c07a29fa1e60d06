// The files of `nadir simulate cml`.
#include <fmt/core.h>

#include "host/report/monitoring/charts.hpp"
#include "host/report/monitoring/present.hpp"

namespace nadir::monitoring {
namespace {

Figure simulated_patients_figure(std::span<const CmlPatient> patients, double step) {
  Records records{.cohort = {.marker = "BCR::ABL1", .unit = "%"}};
  for (const CmlPatient& patient : patients) records.cohort.patients.push_back(patient.record);
  records.grid = align(records.cohort, step, records.format_of);
  const Standardiser standardiser{Scale::log10, {{"", 1, 1}}};
  Figure figure{.name = "patients", .title = "The first simulated patients"};
  for (std::size_t index = 0; index < patients.size(); ++index) {
    const PatientChart chart{records, standardiser, index};
    Layer truth{.label = "True level"};
    for (std::size_t visit = 0; visit < patients[index].truth.size(); ++visit) {
      truth.add(chart.position(patients[index].record.visits[visit].time),
                significant(patients[index].truth[visit]));
    }
    figure.panels.push_back(chart.panel({truth}));
  }
  return figure;
}

std::string scenario_methods(const CmlScenario& scenario) {
  return fmt::format(
      "These data are simulated. BCR::ABL1 (%) falls in two phases on treatment, and rises by {} "
      "log10 for each day without drug. The median patient lapses after {} of dispensings, for {} "
      "days on average, and {} of patients grow a resistant clone. Visits are planned every {} "
      "days, shift with an SD of {} days, and about {} are missed. Results have an SD of {} log10 "
      "and a detection limit that varies by sample.",
      scenario.regrowth, percent(scenario.lapse), scenario.lapse_days, percent(scenario.resistant),
      scenario.visit_gap, scenario.visit_sd, percent(scenario.missed), scenario.noise);
}

}  // namespace

void present(const CmlScenario& scenario, const Context& context, Result& result) {
  constexpr std::size_t most_examples = 6;
  CsvWriter measurements(result.file("measurements.csv"), {"patient", "time", "value", "censored"});
  CsvWriter patients(result.file("patients.csv"), {"patient", "age", "sex", "bmi", "first_line"});
  CsvWriter dispensings(result.file("dispensings.csv"), {"patient", "time", "days_supply"});
  CsvWriter truth(result.file("truth.csv"), {"patient", "time", "value"});
  std::vector<CmlPatient> examples;
  const auto write = [&](const CmlPatient& patient) {
    if (examples.size() < most_examples) examples.push_back(patient);
    const std::string& id = patient.record.id;
    patients.row(id, patient.age, patient.sex, patient.bmi, patient.first_line);
    for (std::size_t number = 0; number < patient.truth.size(); ++number) {
      const Visit& visit = patient.record.visits[number];
      measurements.row(id, visit.time, visit.value, visit.censored ? 1 : 0);
      truth.row(id, visit.time, static_cast<float>(patient.truth[number]));
    }
    for (const Dispensing& one : patient.dispensings)
      dispensings.row(id, one.time, one.days_supplied);
  };
  result.add(simulate_cml(scenario, write, context));
  for (CsvWriter* csv : {&measurements, &patients, &dispensings, &truth}) csv->close();

  result.report.title = "A simulated CML cohort";
  result.report.sections.push_back(
      {"Patients", {simulated_patients_figure(examples, std::max(scenario.visit_gap, 30.0))}});
  result.report.methods = scenario_methods(scenario);
}

}  // namespace nadir::monitoring
