// The files and report of `simulate ou`.
#include <fmt/core.h>

#include "host/io/csv_writer.hpp"
#include "host/report/ou/present.hpp"

namespace nadir {

void present(const OuSimulation& simulation, Result& result) {
  constexpr std::size_t most_drawn = 60;
  CsvWriter measurements(result.file("measurements.csv"), {"patient", "time", "value"});
  CsvWriter patients(result.file("patients.csv"), {"patient", "group"});
  Panel panel{.x = {"Time (years)"}, .y = {"Value"}};
  for (std::size_t i = 0; i < simulation.days.size(); ++i) {
    const OuSeries& series = simulation.cohort.series[i];
    const std::string& group = simulation.cohort.groups[series.group];
    for (std::size_t j = 0; j < series.values.size(); ++j) {
      measurements.row(series.id, simulation.days[i][j], static_cast<float>(series.values[j]));
    }
    patients.row(series.id, group);
    if (i >= most_drawn) continue;
    panel.layers.push_back(
        {.label = group, .x = series.years, .y = series.values, .stroke = Stroke::thin});
  }
  measurements.close();
  patients.close();
  result.write("truth.csv", simulation.truth);
  result.add(simulation.findings);

  const OuDesign& design = simulation.design;
  result.report.title = "Simulated Ornstein-Uhlenbeck cohort";
  result.report.sections.push_back(
      {"Simulated cohort",
       {Figure{"series",
               "Simulated series",
               fmt::format("The first {}.", counted(panel.layers.size(), "patient")),
               {panel}}}});
  result.report.methods = fmt::format(
      "Simulated data. Each patient has 2 to {} visits, with exponential gaps of mean {:g} days "
      "rounded up, and an Ornstein-Uhlenbeck series whose noise of SD {:g} is {}carried forward.",
      design.visits, design.spacing, design.truth.tau,
      design.model.kind == OuKind::direct ? "" : "not ");
}

}  // namespace nadir
