#include "host/analysis/ou/ou_simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"
#include "host/data/units.hpp"
#include "host/io/csv_writer.hpp"
#include "host/options/ou_options.hpp"

namespace nadir {
namespace {

struct OuDesign {
  int size = 0;
  int visits = 0;
  double spacing = 0;
  std::vector<double> first;
  OuParameters truth;
};

OuDesign read_ou_design(const Settings& settings) {
  OuDesign design{
      .size = settings.integer("simulate.ou.size", {1, settings.number("limits.patients")}),
      .visits = settings.integer("simulate.ou.visits", {2, 1e5}),
      .spacing = settings.number("simulate.ou.spacing", {1, 1e5}),
      .first = numbers_exactly(settings, "simulate.ou.first", 2),
      .truth = {.theta = settings.numbers("simulate.ou.theta", positive),
                .sigma = settings.numbers("simulate.ou.sigma", not_negative),
                .tau = settings.number("simulate.ou.tau", not_negative),
                .mu_mean = settings.number("simulate.ou.mu_mean"),
                .mu_sd = settings.number("simulate.ou.mu_sd", not_negative)}};
  if (design.truth.theta.empty() || design.truth.sigma.size() != design.truth.theta.size()) {
    settings.refuse("simulate.ou.sigma",
                    "give one --sigma for each --theta, one of each for a group");
  }
  return design;
}

std::vector<double> simulate_ou_days(const OuDesign& design, Random& random) {
  std::vector<double> days(2 + random.index(design.visits - 1));
  for (std::size_t j = 1; j < days.size(); ++j) {
    days[j] = days[j - 1] + std::ceil(-design.spacing * std::log(random.uniform()));
  }
  return days;
}

std::string simulated_ou_id(std::size_t patient) { return fmt::format("P{}", patient + 1); }
std::string simulated_ou_group(std::size_t group) { return fmt::format("G{}", group + 1); }

void write_ou_truth(const OuParameters& truth, Result& result) {
  CsvWriter csv(result.file("truth.csv"), {"variable", "value"});
  for (std::size_t g = 0; g < truth.theta.size(); ++g)
    csv.row("theta[" + simulated_ou_group(g) + "]", truth.theta[g]);
  for (std::size_t g = 0; g < truth.sigma.size(); ++g)
    csv.row("sigma[" + simulated_ou_group(g) + "]", truth.sigma[g]);
  csv.row("tau", truth.tau);
  csv.row("mu_mean", truth.mu_mean);
  csv.row("mu_sd", truth.mu_sd);
  for (std::size_t i = 0; i < truth.mu.size(); ++i)
    csv.row("mu[" + simulated_ou_id(i) + "]", truth.mu[i]);
  csv.close();
}

}  // namespace

void simulate_ou(OuKind kind, const Settings& settings, Result& result) {
  constexpr std::uint32_t purpose = 0x6f757369;
  constexpr std::size_t most_drawn = 60;
  const OuModel model = read_ou_model(settings, kind);
  OuDesign design = read_ou_design(settings);
  OuParameters& truth = design.truth;

  CsvWriter measurements(result.file("measurements.csv"), {"patient", "time", "value"});
  CsvWriter patients(result.file("patients.csv"), {"patient", "group"});
  Panel panel{.x = {"Time (years)"}, .y = {"Value"}};
  std::size_t rows = 0;
  for (std::uint32_t i = 0; i < static_cast<std::uint32_t>(design.size); ++i) {
    Random random(settings.seed(), {purpose, i});
    const std::size_t group = i % truth.theta.size();
    truth.mu.push_back(truth.mu_mean + truth.mu_sd * random.normal());
    const std::vector<double> days = simulate_ou_days(design, random);
    std::vector<double> years = days;
    for (double& time : years) time /= days_per_year;
    const double first = design.first[0] + design.first[1] * random.normal();
    const auto values = simulate_ou_values(model, truth.process(i, group), years, first, random);

    const std::string id = simulated_ou_id(i);
    for (std::size_t j = 0; j < days.size(); ++j)
      measurements.row(id, days[j], static_cast<float>(values[j]));
    patients.row(id, simulated_ou_group(group));
    rows += days.size();
    if (i >= most_drawn) continue;
    panel.layers.push_back(
        {.label = simulated_ou_group(group), .x = years, .y = values, .stroke = Stroke::thin});
  }
  measurements.close();
  patients.close();
  write_ou_truth(truth, result);

  result.report.title = "Simulated Ornstein-Uhlenbeck cohort";
  result.report.findings.push_back(fmt::format("Simulated {} of {}.", counted(rows, "value"),
                                               counted(truth.mu.size(), "patient")));
  result.report.sections.push_back(
      {"Simulated cohort",
       {Figure{"series",
               "Simulated series",
               fmt::format("The first {}.", counted(panel.layers.size(), "patient")),
               {panel}}}});
  result.report.methods = fmt::format(
      "Simulated data. Each patient has 2 to {} visits, with exponential gaps of mean {:g} days "
      "rounded up, and an Ornstein-Uhlenbeck series whose noise of SD {:g} is {}carried forward.",
      design.visits, design.spacing, truth.tau, kind == OuKind::direct ? "" : "not ");
}

}  // namespace nadir
