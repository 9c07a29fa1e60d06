#include "host/analysis/ou/ou_simulation.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/data/units.hpp"

namespace nadir {
namespace {

std::vector<double> simulate_ou_days(const OuDesign& design, Random& random) {
  std::vector<double> days(2 + random.index(design.visits - 1));
  for (std::size_t j = 1; j < days.size(); ++j) {
    days[j] = days[j - 1] + std::ceil(-design.spacing * std::log(random.uniform()));
  }
  return days;
}

ResultTable ou_truth_table(const OuParameters& truth, const OuCohort& cohort) {
  ResultTable table{.columns = {"variable", "value"}};
  for (const auto& [name, values] : {std::pair{"theta[", truth.theta}, {"sigma[", truth.sigma}}) {
    for (std::size_t g = 0; g < values.size(); ++g) {
      table.rows.push_back({name + cohort.groups[g] + "]", values[g]});
    }
  }
  table.rows.push_back({"tau", truth.tau});
  table.rows.push_back({"mu_mean", truth.mu_mean});
  table.rows.push_back({"mu_sd", truth.mu_sd});
  for (std::size_t i = 0; i < truth.mu.size(); ++i) {
    table.rows.push_back({"mu[" + cohort.series[i].id + "]", truth.mu[i]});
  }
  return table;
}

}  // namespace

OuSimulation simulate_ou(const OuDesign& design, const Context& context) {
  constexpr std::uint32_t purpose = 0x6f757369;
  context.begin();
  OuParameters truth = design.truth;
  OuSimulation simulation{design, {.groups = {}}};
  OuCohort& cohort = simulation.cohort;
  for (std::size_t g = 1; g <= truth.theta.size(); ++g)
    cohort.groups.push_back(fmt::format("G{}", g));
  for (int i = 0; i < design.size; ++i) {
    context.progress("Simulating", i / static_cast<double>(design.size));
    Random random(design.seed, {purpose, static_cast<std::uint32_t>(i)});
    truth.mu.push_back(truth.mu_mean + truth.mu_sd * random.normal());
    OuSeries series{fmt::format("P{}", i + 1), i % static_cast<int>(cohort.groups.size()),
                    simulation.days.emplace_back(simulate_ou_days(design, random))};
    for (double& time : series.years) time /= days_per_year;
    const double first = design.first[0] + design.first[1] * random.normal();
    series.values = simulate_ou_values(design.model, truth.process(i, series.group), series.years,
                                       first, random);
    cohort.series.push_back(std::move(series));
  }
  context.progress("Simulating", 1);
  simulation.truth = ou_truth_table(truth, cohort);
  simulation.findings.verdict = {fmt::format(
      "Simulated {} of {}.", counted(cohort.transitions() + cohort.series.size(), "value"),
      counted(cohort.series.size(), "patient"))};
  return simulation;
}

}  // namespace nadir
