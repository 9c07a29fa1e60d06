// A calibration's files, pages and methods.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/calibrate/calibrate.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_designs_drawn = 12;

/// Each variable's ECDF of ranks less the uniform one, within the band at `false_alarm`.
Figure ecdf_figure(const DesignTally& design, std::string name, double false_alarm) {
  const std::size_t sample = design.variables.front().simulations();
  const std::size_t values = design.variables.front().counts().size();
  const auto difference = [&](std::size_t count, std::size_t rank) {
    return significant(static_cast<double>(count) / static_cast<double>(sample) -
                       static_cast<double>(rank + 1) / static_cast<double>(values));
  };
  const EcdfBand band = simultaneous_band(sample, values, false_alarm);
  Layer blank{.x = {0}, .y = {0}, .lower = {0}, .upper = {0}, .colour = Colour::blue};
  for (std::size_t rank = 0; rank < values; ++rank) {
    blank.x.push_back(significant(static_cast<double>(rank + 1) / static_cast<double>(values)));
    blank.lower.push_back(difference(band.lower[rank], rank));
    blank.upper.push_back(difference(band.upper[rank], rank));
  }
  Figure figure{.name = std::move(name),
                .title = "Ranks of the true values: " + design.label(),
                .caption =
                    "The ECDF of the ranks less the uniform one. The bands are simultaneous over "
                    "every panel. A hump above a band means a posterior that lies too high; above "
                    "and then below, one that is too narrow."};
  for (const VariableTally& variable : design.variables) {
    Layer layer = blank;
    std::size_t total = 0;
    for (std::size_t rank = 0; rank < values; ++rank) {
      total += variable.counts()[rank];
      layer.y.push_back(difference(total, rank));
    }
    figure.panels.push_back(
        {variable.name(), {"Fractional rank"}, {"ECDF difference"}, {horizontal_rule(0), layer}});
  }
  return figure;
}

/// The contraction of each variable that every design has, a row for each design.
Figure contraction_figure(const std::vector<DesignTally>& designs) {
  std::vector<std::string> labels(designs.size());
  std::ranges::transform(designs, labels.begin(), &DesignTally::label);
  std::vector<std::string> names;
  Layer cells{Mark::heat};
  for (const VariableTally& first : designs.front().variables) {
    std::vector<double> contractions;
    for (const DesignTally& design : designs) {
      for (const VariableTally& variable : design.variables) {
        if (variable.name() != first.name() || std::isnan(variable.contraction())) continue;
        contractions.push_back(significant(variable.contraction()));
      }
    }
    if (contractions.size() < designs.size()) continue;
    for (std::size_t design = 0; design < designs.size(); ++design) {
      cells.add(static_cast<double>(names.size()), static_cast<double>(design));
      cells.value.push_back(contractions[design]);
    }
    names.push_back(first.name());
  }
  return {.name = "contraction",
          .title = "What each design identifies",
          .caption = "Contraction: near 1 the data settle the value, and near 0 the prior does.",
          .panels = {{.x = category_axis("Variable", names),
                      .y = category_axis("Design", labels),
                      .layers = {cells}}}};
}

/// The columns that fit a terminal.
ResultTable brief_table(const ResultTable& table, std::size_t designs) {
  std::vector<std::pair<const char*, const char*>> wanted{
      {"variable", "Variable"},      {"calibrated", "Calibrated"},    {"p_value", "p"},
      {"p_adjusted", "Adjusted p"},  {"coverage_90", "90% coverage"}, {"width_95", "95% width"},
      {"contraction", "Contraction"}};
  if (designs > 1) {
    wanted.insert(wanted.begin() + 1, {{"size", "Size"}, {"visits", "Visits"}, {"noise", "Noise"}});
  }
  ResultTable brief{.rows = std::vector<std::vector<Datum>>(table.rows.size()),
                    .title = "Calibration, coverage and contraction",
                    .caption = "calibration.csv also has other intervals, the bias and the RMSE."};
  for (const auto& [name, heading] : wanted) {
    brief.columns.emplace_back(heading);
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      brief.rows[row].push_back(table.rows[row].at(table.place_of(name)));
    }
  }
  return brief;
}

void draw_ranks(Report& report, const CalibrationTally& tally, double false_alarm) {
  ReportSection section{"Ranks"};
  for (std::size_t index = 0; index < std::min(tally.designs.size(), most_designs_drawn); ++index) {
    const std::string name = tally.designs.size() > 1 ? fmt::format("ecdf-{}", index + 1) : "ecdf";
    section.items.emplace_back(
        ecdf_figure(tally.designs[index], name, false_alarm / static_cast<double>(tally.tests())));
  }
  if (tally.designs.size() > most_designs_drawn) {
    section.items.emplace_back(
        fmt::format("Only the first {} designs are drawn; all are tested.", most_designs_drawn));
  }
  report.sections.push_back(std::move(section));
}

std::string calibration_methods(const Calibration& calibration) {
  const CalibrationTally& tally = calibration.tally;
  const std::string& fit_config = calibration.plan.fit_config;
  return fmt::format(
      "Simulation-based calibration (Talts et al. 2018). For each of {}, parameters were drawn "
      "from the prior, a cohort was simulated with {}, and {} was fitted by the {} sampler. Each "
      "true value, and the log-likelihood at the truth, was ranked among {} evenly thinned draws. "
      "Uniformity was tested with simultaneous bands for the ECDF (Säilynoja et al. 2022), with "
      "Bonferroni's correction for {}.",
      counted(tally.fits, "simulation"), calibration.designs.schedule,
      fit_config.empty() ? "the same model" : "the model as changed by " + fit_config,
      tally.sampler, calibration.plan.ranking.draws, counted(tally.tests(), "test"));
}

void record_designs(Result& result, const CalibrationDesigns& designs) {
  ResultTable table{{"size", "visits", "noise"}};
  for (const DesignTally& design : designs.each)
    table.rows.push_back({design.size, design.visits, design.noise});
  result.record_table("designs", std::move(table));
  ResultTable columns{{"column"}};
  for (const std::string& column : designs.covariates) columns.rows.push_back({column});
  if (!columns.rows.empty()) result.record_table("covariates", std::move(columns));
}

}  // namespace

void present(const Calibration& calibration, Result& result) {
  const CalibrationTally& tally = calibration.tally;
  for (const auto& [name, table] : calibration.tables) result.write(name + ".csv", table);
  result.add(calibration.findings);
  record_designs(result, calibration.designs);
  Report& report = result.report;
  report.title = "Calibration of " + result.run.command.substr(result.run.command.find(' ') + 1);
  report.methods = calibration_methods(calibration);
  if (calibration.tables.contains("calibration")) {
    const ResultTable brief =
        brief_table(calibration.tables.at("calibration"), tally.designs.size());
    result.show(brief);
    report.sections.push_back({"Variables", {brief}});
    if (tally.designs.size() > 1)
      report.sections.back().items.emplace_back(contraction_figure(tally.designs));
    draw_ranks(report, tally, calibration.plan.false_alarm);
  }
  if (tally.not_converged > 0) report.sections.push_back({"Convergence", {tally.failures}});
}

CalibrationDesigns recorded_designs(const RunRecord& run) {
  CalibrationDesigns designs{run.text("schedule")};
  for (const std::vector<Datum>& row : run.tables.at("designs").rows) {
    designs.each.push_back({row.at(0).number(), row.at(1).number(), row.at(2).number()});
  }
  return designs;
}

}  // namespace nadir
