// The files and report of `recover ou`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/io/csv_writer.hpp"
#include "host/report/ou/present.hpp"

namespace nadir {
namespace {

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

std::string ou_recovery_methods(const OuModel& model, const OuLikelihoodSearch& search,
                                const ConvergenceRule& rule) {
  return fmt::format(
      "Each simulation drew one Ornstein-Uhlenbeck series, started from the stationary law, on the "
      "schedule of a patient picked at random. Bayesian estimates are posterior means given the "
      "first value, by NUTS, under mu ~ Normal({:g}, {:g}), log theta ~ Normal({:.3g}, {:g}) and "
      "log sigma ~ Normal({:.3g}, {:g}); they count as reliable with R-hat at most {:g}, bulk and "
      "tail ESS at least {:g}, no divergence and no tree at the depth limit. Maximum likelihood "
      "used L-BFGS-B with mu in [{:g}, {:g}] and theta and sigma in [{:g}, {:g}], and is reliable "
      "if it converged off those bounds from three or more points. Moment estimates are reliable "
      "if finite and positive. Errors are over the finite estimates, reliable or not.",
      model.mu_mean.floor, model.mu_sd.floor, model.theta.centre, model.theta.sd,
      model.sigma.centre, model.sigma.sd, rule.shared_r_hat, rule.shared_ess, search.mu.min,
      search.mu.max, search.rates.min, search.rates.max);
}

}  // namespace

void present(const OuRecoveryStudy& study, Result& result) {
  const OuRecoveryOptions& options = study.options;
  result.add(study.findings);
  result.add_sources(study.sources);
  result.write("performance.csv", study.performance);
  write_ou_estimates(study.runs, result);

  ResultTable overall{
      {"Method", "Parameter", "Series", "Finite", "Reliable", "Bias", "MAE", "Median AE", "RMSE",
       "Coverage (%)"},
      {},
      "Performance",
      fmt::format("Errors are over the finite estimates. Maximum-likelihood estimates from two "
                  "points are unidentified, and are {}. performance.csv also has each scenario.",
                  options.unidentified == Unidentified::scored ? "included all the same"
                                                               : "not counted as finite")};
  for (const auto& row :
       std::span(study.performance.rows).first(ou_method::count * ou_triple_names.size())) {
    overall.rows.emplace_back(row.begin() + 1, row.end());
  }
  result.show(overall);
  result.report.title = "Recovery of Ornstein-Uhlenbeck parameters";
  result.report.sections.push_back(
      {"Recovery",
       {ou_recovery_figure(study.runs, options.unidentified),
        ou_reliability_figure(study.runs, options.unidentified), overall}});
  result.report.methods = ou_recovery_methods(options.model, options.search, options.sampler.rule);
}

}  // namespace nadir
