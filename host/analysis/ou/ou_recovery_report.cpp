// The tables, figures and sentences of `recover ou`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/ou/ou_recovery.hpp"
#include "host/io/csv_writer.hpp"

namespace nadir {
namespace {

enum class Unidentified { skipped, scored };

struct EstimatorErrors {
  std::size_t total = 0;
  std::size_t reliable = 0;
  std::vector<double> errors;   ///< of the finite estimates
  std::vector<double> covered;  ///< 100 or 0, of those with an interval
};

double scored_value(const OuEstimate& estimate, std::size_t parameter, Unidentified unidentified) {
  const bool skipped = unidentified == Unidentified::skipped && estimate.fault == ou_unidentified;
  return skipped ? undefined : estimate.value[parameter];
}

EstimatorErrors estimator_errors(std::span<const OuRecovery> runs, std::size_t method,
                                 std::size_t parameter, Unidentified unidentified) {
  EstimatorErrors found;
  for (const OuRecovery& run : runs) {
    const std::optional<OuEstimate>& estimate = run.estimates[method];
    if (!estimate) continue;
    ++found.total;
    found.reliable += estimate->fault.empty() ? 1 : 0;
    const double truth = run.truth[parameter];
    const double value = scored_value(*estimate, parameter, unidentified);
    if (std::isfinite(value)) found.errors.push_back(value - truth);
    if (std::isnan(estimate->lower[parameter])) continue;
    const bool covered = estimate->lower[parameter] <= truth && truth <= estimate->upper[parameter];
    found.covered.push_back(covered ? 100 : 0);
  }
  return found;
}

void add_performance_rows(ResultTable& table, const std::string& scenario,
                          std::span<const OuRecovery> runs, Unidentified unidentified) {
  for (std::size_t method = 0; method < ou_method::count; ++method) {
    for (std::size_t k = 0; k < ou_triple_names.size(); ++k) {
      const EstimatorErrors found = estimator_errors(runs, method, k, unidentified);
      std::vector<double> sizes;
      std::vector<double> squares;
      for (const double error : found.errors) {
        sizes.push_back(std::abs(error));
        squares.push_back(error * error);
      }
      table.rows.push_back({scenario, ou_method::names[method], ou_triple_names[k], found.total,
                            found.errors.size(), found.reliable, mean(found.errors), mean(sizes),
                            median(sizes), std::sqrt(mean(squares)), mean(found.covered)});
    }
  }
}

void write_ou_estimates(const std::vector<OuRecovery>& runs, Result& result) {
  CsvWriter csv(result.file("estimates.csv"),
                {"simulation", "scenario", "schedule", "points", "method", "parameter", "truth",
                 "estimate", "lower", "upper", "reliable", "fault"});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const OuRecovery& run = runs[i];
    for (std::size_t method = 0; method < ou_method::count; ++method) {
      const std::optional<OuEstimate>& estimate = run.estimates[method];
      if (!estimate) continue;
      for (std::size_t k = 0; k < ou_triple_names.size(); ++k) {
        csv.row(i + 1, run.scenario + 1, run.series.id, run.series.years.size(),
                ou_method::names[method], ou_triple_names[k], run.truth[k], estimate->value[k],
                estimate->lower[k], estimate->upper[k], estimate->fault.empty(), estimate->fault);
      }
    }
  }
  csv.close();
}

/// A parameter's panels share their range, and the rates' are logarithmic.
Panel ou_recovery_panel(const std::vector<OuRecovery>& runs, std::size_t method,
                        std::size_t parameter, Unidentified unidentified) {
  constexpr std::size_t most_dots = 600;
  double least = runs.front().truth[parameter];
  double most = least;
  for (const OuRecovery& run : runs) {
    least = std::min(least, run.truth[parameter]);
    most = std::max(most, run.truth[parameter]);
  }
  const bool level = parameter == 0;
  const AxisScale scale = level ? AxisScale::linear : AxisScale::log;
  const Axis estimates{"Estimate", scale, level ? least - 4 : least / 30,
                       level ? most + 4 : most * 30};

  Layer reliable{.mark = Mark::points, .label = "Reliable", .colour = Colour::blue};
  Layer doubtful{.mark = Mark::crosses, .label = "Not reliable", .colour = Colour::vermilion};
  for (std::size_t i = 0; i < runs.size(); i += (runs.size() - 1) / most_dots + 1) {
    const std::optional<OuEstimate>& estimate = runs[i].estimates[method];
    if (!estimate) continue;
    Layer& layer = estimate->fault.empty() ? reliable : doubtful;
    layer.x.push_back(runs[i].truth[parameter]);
    layer.y.push_back(std::clamp(scored_value(*estimate, parameter, unidentified), *estimates.min,
                                 *estimates.max));
  }
  const std::array labels{"True mu", "True theta (per year)", "True sigma (per root year)"};
  return {ou_method::names[method],
          {labels[parameter], scale},
          estimates,
          {doubtful, reliable, diagonal(least, most)}};
}

Figure ou_recovery_figure(const std::vector<OuRecovery>& runs, Unidentified unidentified) {
  Figure figure{"recovery",
                "Estimates against the truth",
                "One mark a simulation, for at most 600. The dashed line is perfect recovery. An "
                "estimate beyond the axis is drawn at its end; estimates.csv has its value.",
                {},
                3};
  for (std::size_t method = 0; method < ou_method::count; ++method) {
    for (std::size_t k = 0; k < ou_triple_names.size(); ++k) {
      figure.panels.push_back(ou_recovery_panel(runs, method, k, unidentified));
    }
  }
  return figure;
}

Figure ou_reliability_figure(const std::vector<OuRecovery>& runs, Unidentified unidentified) {
  Layer finite{.mark = Mark::bars, .label = "Finite"};
  Layer reliable{.mark = Mark::bars, .label = "Reliable"};
  for (std::size_t method = 0; method < ou_method::count; ++method) {
    const EstimatorErrors found = estimator_errors(runs, method, 0, unidentified);
    const double percent = 100 / static_cast<double>(found.total);
    finite.x.push_back(static_cast<double>(method));
    finite.y.push_back(percent * static_cast<double>(found.errors.size()));
    reliable.y.push_back(percent * static_cast<double>(found.reliable));
  }
  reliable.x = finite.x;
  return {"reliability",
          "How often each method gives a usable estimate",
          "In percent of the simulations to which the method applies.",
          {{.x = category_axis("", {ou_method::names.begin(), ou_method::names.end()}),
            .y = {.label = "Simulations (%)", .min = 0, .max = 100},
            .layers = {finite, reliable}}}};
}

void judge_ou_recovery(const std::vector<OuRecovery>& runs, Report& report) {
  constexpr double tolerated_share = 0.01;
  const std::size_t reliable =
      estimator_errors(runs, ou_method::bayes, 0, Unidentified::scored).reliable;
  report.findings.push_back(
      fmt::format("{} of {} Bayesian fits are reliable.", reliable, runs.size()));
  if (static_cast<double>(runs.size() - reliable) >
      tolerated_share * static_cast<double>(runs.size())) {
    report.shortfalls.push_back(fmt::format(
        "{} are not; estimates.csv says why for each. Leave out --draws and --warmup, or raise "
        "sampler.retunes.",
        counted(runs.size() - reliable, "Bayesian fit")));
  }
}

}  // namespace

void describe_ou_recovery(const std::vector<OuRecovery>& runs, const Settings& settings,
                          Result& result) {
  const Unidentified unidentified =
      settings.flag("recover.score_unidentified") ? Unidentified::scored : Unidentified::skipped;
  ResultTable overall{
      {"scenario", "method", "parameter", "n_total", "n_finite", "n_reliable", "bias", "mae",
       "median_ae", "rmse", "coverage_percent"},
      {},
      "Performance",
      fmt::format("Errors are over the finite estimates. Maximum-likelihood estimates from two "
                  "points are unidentified, and are {}. performance.csv also has each scenario.",
                  unidentified == Unidentified::scored ? "included all the same"
                                                       : "not counted as finite")};
  add_performance_rows(overall, "all", runs, unidentified);
  ResultTable every = overall;
  const std::size_t each = runs.size() / (runs.back().scenario + 1);
  for (std::size_t first = 0; first < runs.size(); first += each) {
    add_performance_rows(every, std::to_string(first / each + 1),
                         std::span(runs).subspan(first, each), unidentified);
  }
  result.write("performance.csv", every);
  write_ou_estimates(runs, result);

  result.report.title = "Recovery of Ornstein-Uhlenbeck parameters";
  overall.columns = {"Method", "Parameter", "Series",    "Finite", "Reliable",
                     "Bias",   "MAE",       "Median AE", "RMSE",   "Coverage (%)"};
  for (std::vector<Datum>& row : overall.rows) row.erase(row.begin());
  result.show(overall);
  judge_ou_recovery(runs, result.report);
  result.report.sections.push_back({"Recovery",
                                    {ou_recovery_figure(runs, unidentified),
                                     ou_reliability_figure(runs, unidentified), overall}});
}

}  // namespace nadir
