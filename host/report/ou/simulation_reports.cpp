// The files and reports of the OU commands that simulate: `recover ou` and `simulate ou`.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "host/analysis/ou/ou_recovery.hpp"
#include "host/io/csv_writer.hpp"
#include "host/report/present.hpp"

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
  const auto truth = [&](const OuRecovery& run) { return run.truth[parameter]; };
  const auto [least, most] = std::ranges::minmax(runs | std::views::transform(truth));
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
    const double value = scored_value(*estimate, parameter, unidentified);
    layer.add(truth(runs[i]), std::clamp(value, *estimates.min, *estimates.max));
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
    finite.add(static_cast<double>(method), percent * static_cast<double>(found.errors.size()));
    reliable.add(static_cast<double>(method), percent * static_cast<double>(found.reliable));
  }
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

void present(const OuDesign& design, const Context& context, Result& result) {
  constexpr std::size_t most_drawn = 60;
  CsvWriter measurements(result.file("measurements.csv"), {"patient", "time", "value"});
  CsvWriter patients(result.file("patients.csv"), {"patient", "group"});
  CsvWriter truth(result.file("truth.csv"), {"variable", "value"});
  const OuParameters& shared = design.truth;
  for (const auto& [name, values] : {std::pair{"theta", shared.theta}, {"sigma", shared.sigma}}) {
    for (int group = 0; const double value : values)
      truth.row(fmt::format("{}[G{}]", name, ++group), value);
  }
  truth.row("tau", shared.tau);
  truth.row("mu_mean", shared.mu_mean);
  truth.row("mu_sd", shared.mu_sd);
  Panel panel{.x = {"Time (years)"}, .y = {"Value"}};
  const auto write = [&](const SimulatedSeries& series) {
    const std::string group = fmt::format("G{}", series.group + 1);
    for (std::size_t j = 0; j < series.values.size(); ++j) {
      measurements.row(series.id, series.days[j], static_cast<float>(series.values[j]));
    }
    patients.row(series.id, group);
    truth.row("mu[" + series.id + "]", series.mu);
    if (panel.layers.size() == most_drawn) return;
    panel.layers.push_back(
        {.label = group, .x = series.years, .y = series.values, .stroke = Stroke::thin});
  };
  result.add(simulate_ou(design, write, context));
  for (CsvWriter* csv : {&measurements, &patients, &truth}) csv->close();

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
