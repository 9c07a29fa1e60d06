// The tables, the verdict and the report of a calibration, from its finished simulations.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/calibrate/calibrate.hpp"
#include "host/analysis/calibrate/tally.hpp"
#include "host/core/statistics.hpp"
#include "host/io/csv_writer.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_failures_listed = 100;  // in the report; fits.csv has them all
constexpr std::size_t most_variables_named = 5;
constexpr std::size_t most_designs_drawn = 12;
constexpr std::size_t fewest_telling_simulations = 100;

struct CalibrationTally {
  std::vector<DesignTally> designs;
  ResultTable failures{.columns = {"Simulation", "What fell short"},
                       .title = "Fits that did not converge",
                       .caption = "Their ranks count like any others. fits.csv lists every fit."};
  std::size_t fits = 0;
  std::size_t not_converged = 0;
  std::size_t divergences = 0;
  std::string sampler;

  std::size_t tests() const {
    std::size_t count = 0;
    for (const DesignTally& design : designs) count += design.variables.size();
    return count;
  }
};

std::vector<DesignTally> recorded_designs(const RunRecord& run) {
  const ResultTable& table = run.tables.at("designs");
  std::vector<DesignTally> designs;
  for (const std::vector<Datum>& row : table.rows) {
    const auto number = [&](const char* column) {
      const auto found = std::find(table.columns.begin(), table.columns.end(), column);
      return std::get<double>(row.at(found - table.columns.begin()).value);
    };
    designs.push_back({number("size"), number("visits"), number("noise")});
  }
  return designs;
}

void write_fit_row(CsvWriter& csv, std::size_t simulation, const DesignTally& design,
                   const RankedTrial& trial) {
  double r_hat = undefined;
  double bulk = undefined;
  double tail = undefined;
  for (const RankedValue& value : trial.values) {
    r_hat = std::fmax(r_hat, value.posterior.r_hat);
    bulk = std::fmin(bulk, value.posterior.ess_bulk);
    tail = std::fmin(tail, value.posterior.ess_tail);
  }
  csv.row(simulation, design.size, design.visits, design.noise, trial.converged, trial.draws,
          static_cast<float>(r_hat), std::floor(bulk), std::floor(tail), trial.divergences,
          trial.shortfall);
}

void count_trial(CalibrationTally& tally, DesignTally& design, std::size_t simulation,
                 const RankedTrial& trial, std::size_t draws) {
  for (std::size_t index = 0; index < trial.values.size(); ++index) {
    if (index == design.variables.size()) {
      design.variables.emplace_back(trial.values[index].posterior.variable, draws);
    }
    design.variables[index].add(trial.values[index]);
  }
  ++tally.fits;
  tally.divergences += trial.divergences;
  tally.sampler = trial.sampler;
  if (trial.converged) return;
  if (++tally.not_converged <= most_failures_listed) {
    tally.failures.rows.push_back({simulation, trial.shortfall});
  }
}

/// Writes the tables that have rows for each simulation, and totals them on the way.
CalibrationTally write_simulations(Result& result, const Settings& settings,
                                   const FinishedUnits& units) {
  const std::size_t draws = read_ranking_plan(settings).draws;
  const std::size_t simulations = settings.integer("calibrate.simulations");
  CalibrationTally tally{recorded_designs(result.run)};
  CsvWriter ranks(result.file("ranks.csv"), {"simulation", "variable", "rank", "draws"});
  CsvWriter estimates(result.file("estimates.csv"),
                      {"simulation", "variable", "truth", "mean", "sd", "q2.5", "q97.5"});
  CsvWriter fits(result.file("fits.csv"),
                 {"simulation", "size", "visits", "noise", "converged", "draws", "r_hat",
                  "ess_bulk", "ess_tail", "divergences", "shortfall"});
  units.for_each([&](std::size_t unit, const UnitRows& rows) {
    const RankedTrial trial = RankedTrial::from_rows(rows);
    DesignTally& design = tally.designs.at(unit / simulations);
    for (const auto& [rank, truth, posterior] : trial.values) {
      ranks.row(unit + 1, posterior.variable, rank, draws);
      estimates.row(unit + 1, posterior.variable, static_cast<float>(truth),
                    static_cast<float>(posterior.mean), static_cast<float>(posterior.sd),
                    static_cast<float>(posterior.q2_5), static_cast<float>(posterior.q97_5));
    }
    write_fit_row(fits, unit + 1, design, trial);
    count_trial(tally, design, unit + 1, trial, draws);
  });
  for (CsvWriter* csv : {&ranks, &estimates, &fits}) csv->close();
  std::erase_if(tally.designs, [](const DesignTally& design) { return design.variables.empty(); });
  return tally;
}

struct Miscalibration {
  double p_value;
  std::string sentence;
};

/// Bonferroni's correction holds however the variables depend on each other.
std::vector<Miscalibration> test_ranks(const CalibrationTally& tally, double false_alarm,
                                       ResultTable& table) {
  std::vector<Miscalibration> failed;
  for (const DesignTally& design : tally.designs) {
    for (const VariableTally& variable : design.variables) {
      const double p_value = uniformity_p_value(variable.counts());
      const double adjusted = std::min(1.0, p_value * static_cast<double>(tally.tests()));
      table.rows.push_back({variable.name(), design.size, design.visits, design.noise,
                            variable.simulations(), adjusted > false_alarm, p_value, adjusted,
                            variable.rank_coverage(0.5), variable.rank_coverage(0.9),
                            variable.coverage(), variable.width(), variable.bias(), variable.rmse(),
                            variable.contraction()});
      if (adjusted > false_alarm) continue;
      failed.push_back(
          {p_value,
           fmt::format("{} is not calibrated{}: its posterior is {} (adjusted p = {:.2g}).",
                       variable.name(), tally.designs.size() > 1 ? " with " + design.label() : "",
                       variable.departure(), adjusted)});
    }
  }
  std::stable_sort(failed.begin(), failed.end(),
                   [](const auto& a, const auto& b) { return a.p_value < b.p_value; });
  return failed;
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
    const auto column = std::find(table.columns.begin(), table.columns.end(), name);
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      brief.rows[row].push_back(table.rows[row].at(column - table.columns.begin()));
    }
  }
  return brief;
}

void report_ranks(Report& report, const CalibrationTally& tally,
                  const std::vector<Miscalibration>& failed, double false_alarm) {
  if (failed.empty()) {
    report.findings.push_back(fmt::format(
        "Calibrated: over {}, the ranks of all {} keep within bands that a correct sampler leaves "
        "with a chance of at most {:g}%.",
        counted(tally.fits, "simulation"), counted(tally.tests(), "variable"), 100 * false_alarm));
    if (tally.fits < fewest_telling_simulations * tally.designs.size()) {
      report.findings.emplace_back(
          "So few simulations show only gross faults; use --simulations 1000 for a serious check.");
    }
    return;
  }
  for (std::size_t index = 0; index < std::min(failed.size(), most_variables_named); ++index) {
    report.shortfalls.push_back(failed[index].sentence);
  }
  report.shortfalls.push_back(fmt::format(
      "{} of {} failed. A false alarm does not recur with another --seed. If it recurs, try more "
      "--draws, the other --sampler or --precision double, and distrust these intervals.",
      failed.size(), counted(tally.tests(), "variable")));
}

void report_convergence(Report& report, const CalibrationTally& tally, double allowed_share) {
  report.findings.push_back(
      fmt::format("{} of {} converged, with {} in all.", tally.fits - tally.not_converged,
                  counted(tally.fits, "fit"), counted(tally.divergences, "divergence")));
  if (tally.not_converged > 0) report.sections.push_back({"Convergence", {tally.failures}});
  if (static_cast<double>(tally.not_converged) > allowed_share * static_cast<double>(tally.fits)) {
    report.shortfalls.push_back(fmt::format(
        "{} of {} did not converge, which is over {:g}%; fits.csv lists them. Try a longer "
        "--warmup, and more --draws or none fixed.",
        tally.not_converged, counted(tally.fits, "fit"), 100 * allowed_share));
  }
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

std::string calibration_methods(const RunRecord& run, const Settings& settings,
                                const CalibrationTally& tally) {
  const std::string fit_config = settings.text("calibrate.fit_config");
  return fmt::format(
      "Simulation-based calibration (Talts et al. 2018). For each of {}, parameters were drawn "
      "from the prior, a cohort was simulated with {}, and {} was fitted by the {} sampler. Each "
      "true value, and the log-likelihood at the truth, was ranked among {} evenly thinned draws. "
      "Uniformity was tested with simultaneous bands for the ECDF (Säilynoja et al. 2022), with "
      "Bonferroni's correction for {}.",
      counted(tally.fits, "simulation"), run.text("schedule"),
      fit_config.empty() ? "the same model" : "the model as changed by " + fit_config,
      tally.sampler, settings.text("calibrate.draws"), counted(tally.tests(), "test"));
}

}  // namespace

void conclude_calibration(Result& result, const Settings& settings, const FinishedUnits& units) {
  const CalibrationLimits limits = read_calibration_limits(settings);
  const CalibrationTally tally = write_simulations(result, settings, units);
  result.record("sampler", tally.sampler);
  result.record("fits", tally.fits);
  result.record("fits_not_converged", tally.not_converged);
  result.report.methods = calibration_methods(result.run, settings, tally);
  result.report.title =
      "Calibration of " + result.run.command.substr(result.run.command.find(' ') + 1);

  // A shard gives no verdict: each would add its own chance of a false alarm.
  if (units.whole_run()) {
    ResultTable table{{"variable", "size", "visits", "noise", "simulations", "calibrated",
                       "p_value", "p_adjusted", "coverage_50", "coverage_90", "coverage_95",
                       "width_95", "bias", "rmse", "contraction"}};
    const std::vector<Miscalibration> failed = test_ranks(tally, limits.false_alarm, table);
    result.write("calibration.csv", table);
    result.record("calibrated", failed.empty());
    const ResultTable brief = brief_table(table, tally.designs.size());
    result.show(brief);
    ReportSection section{"Variables", {brief}};
    if (tally.designs.size() > 1) section.items.emplace_back(contraction_figure(tally.designs));
    result.report.sections.push_back(std::move(section));
    report_ranks(result.report, tally, failed, limits.false_alarm);
    draw_ranks(result.report, tally, limits.false_alarm);
  }
  const std::size_t shortfalls = result.report.shortfalls.size();
  report_convergence(result.report, tally, limits.failed_share);
  result.record("converged", result.report.shortfalls.size() == shortfalls);
}

}  // namespace nadir
