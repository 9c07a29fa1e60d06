// The tables and report of `nadir impute`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"
#include "host/report/monitoring/charts.hpp"
#include "host/report/monitoring/present.hpp"

namespace nadir::monitoring {
namespace {

void write_imputed(const Records& records, const Completion& completion, Result& result) {
  const Grid& grid = records.grid;
  const Standardiser& standardiser = completion.standardiser;
  CsvWriter csv(result.file("imputed.csv"),
                {"imputation", "patient", "time", "value", "standardised", "imputed", "censored",
                 "sample_time", "format"});
  for (std::size_t index = 0; index < completion.imputations.size(); ++index) {
    for (std::size_t patient = 0; patient < grid.patients(); ++patient) {
      for (std::size_t slot = 0; slot < grid.length(patient); ++slot) {
        const Cell& cell = grid.of(patient)[slot];
        const double value = completion.imputations[index].values[grid.cell(patient, slot)];
        csv.row(
            index + 1, records.cohort.patients[patient].id, grid.day(slot),
            cell.observed ? standardiser.reported(cell) : standardiser.in_units(value, cell.format),
            value, !cell.observed, standardiser.undetected(cell),
            cell.observed ? cell.time : undefined, records.formats[cell.format]);
      }
    }
  }
  csv.close();
}

void write_coefficients(const Grid& grid, const Completion& completion, Result& result) {
  CsvWriter csv(result.file("coefficients.csv"),
                {"imputation", "sweep", "time", "term", "estimate", "se"});
  for (std::size_t index = 0; index < completion.imputations.size(); ++index) {
    for (const LocalFit& fit : completion.imputations[index].fits) {
      for (std::size_t term = 0; term < completion.terms.size(); ++term) {
        csv.row(index + 1, fit.sweep + 1, grid.day(fit.slot), completion.terms[term],
                static_cast<float>(fit.estimate.coefficients[term]),
                static_cast<float>(fit.standard_errors[term]));
      }
    }
  }
  csv.close();
}

/// Writes adherence.csv, and draws it.
Figure report_adherence(const Completion& completion, Result& result) {
  CsvWriter csv(result.file("adherence.csv"), {"patient", "window_start", "window_end", "cma9"});
  std::vector<std::vector<double>> by_window;
  const Records& records = completion.records;
  const double window = completion.options.inputs.adherence_window;
  for (std::size_t patient = 0; patient < completion.adherence.size(); ++patient) {
    for (std::size_t index = 0; const double cma9 : completion.adherence[patient]) {
      const double start = static_cast<double>(index) * window;
      csv.row(records.cohort.patients[patient].id, start,
              std::min(start + window, records.last_day(patient)), cma9);
      if (++index > by_window.size()) by_window.emplace_back();
      if (!std::isnan(cma9)) by_window[index - 1].push_back(cma9);
    }
  }
  csv.close();
  Layer layer{.label = "Mean, with the 10th and 90th percentiles"};
  for (std::size_t index = 0; index < by_window.size(); ++index) {
    const Interval spread = central_interval(by_window[index], 0.8);
    layer.add(in_years(static_cast<double>(index + 1) * window),
              significant(mean(by_window[index])), significant(spread.lower),
              significant(spread.upper));
  }
  return {.name = "adherence",
          .title = "Adherence",
          .panels = {{.x = years_axis(),
                      .y = {.label = "CMA9 (share of days)", .min = 0, .max = 1},
                      .layers = {layer}}}};
}

/// The coefficient of `term` in fit number `fit`, pooled over the imputations.
Pooled pooled_coefficient(const Completion& completion, std::size_t fit, std::size_t term) {
  std::vector<double> estimates;
  std::vector<double> variances;
  for (const Imputation& imputation : completion.imputations) {
    estimates.push_back(imputation.fits[fit].estimate.coefficients[term]);
    variances.push_back(std::pow(imputation.fits[fit].standard_errors[term], 2));
  }
  return rubin(estimates, mean(variances));
}

std::vector<ReportItem> coefficient_figures(const Grid& grid, const Completion& completion) {
  const Options& options = completion.options;
  const auto& fits = completion.imputations.front().fits;
  const std::size_t reach = options.imputation.neighbours;
  // Near either end of the grid, one value stands for several neighbours.
  std::vector<std::size_t> inner;
  for (std::size_t index = 0; index < fits.size(); ++index) {
    if (fits[index].slot >= reach && fits[index].slot + reach < grid.slots) inner.push_back(index);
  }
  if (inner.empty()) return {"No value was missing at a grid time that has all its neighbours."};
  const std::size_t sweeps = options.imputation.sweeps;
  const std::size_t times = inner.size() / sweeps;
  const double z = normal_quantile((1 + options.level) / 2);
  Panel by_sweep{.x = {"Sweep"}, .y = {"Coefficient"}};
  Figure by_time{.name = "coefficients_by_time",
                 .title = "Coefficients by time",
                 .caption = fmt::format("In the last sweep, with {} intervals by Rubin's rules.",
                                        percent(options.level)),
                 .columns = 2};
  for (std::size_t term = 1; term <= 2 * reach; ++term) {
    Layer trace{.label = completion.terms[term],
                .x = std::vector<double>(sweeps),
                .y = std::vector<double>(sweeps)};
    Layer last;
    for (const std::size_t index : inner) {
      const Pooled pooled = pooled_coefficient(completion, index, term);
      const std::size_t sweep = fits[index].sweep;
      trace.x[sweep] = static_cast<double>(sweep + 1);
      trace.y[sweep] += pooled.estimate / static_cast<double>(times);
      if (sweep + 1 < sweeps) continue;
      last.add(in_years(grid.day(fits[index].slot)), significant(pooled.estimate),
               significant(pooled.estimate - z * std::sqrt(pooled.total)),
               significant(pooled.estimate + z * std::sqrt(pooled.total)));
    }
    by_sweep.layers.push_back(trace);
    by_time.panels.push_back(
        {completion.terms[term], years_axis(), {"Coefficient"}, {horizontal_rule(0), last}});
  }
  return {Figure{.name = "coefficients_by_sweep",
                 .title = "Coefficients by sweep",
                 .caption = "Means over grid times and imputations. They should level off.",
                 .panels = {by_sweep}},
          by_time};
}

Figure imputed_patients_figure(const Records& records, const Completion& completion) {
  const Grid& grid = records.grid;
  Figure figure{.name = "imputed_patients",
                .title = "Completed records",
                .caption = "Imputed values: the mean and range of the imputations."};
  for (const std::size_t patient : example_patients(grid, grid.everyone(), 6)) {
    const PatientChart chart{records, completion.standardiser, patient};
    Layer imputed{.mark = Mark::points, .label = "Imputed", .colour = Colour::vermilion};
    for (std::size_t slot = 0; slot < grid.length(patient); ++slot) {
      if (grid.of(patient)[slot].observed) continue;
      const auto draws = values_at(completion.imputations, grid.cell(patient, slot));
      const auto [least, most] = std::ranges::minmax(draws);
      imputed.add(chart.position(grid.day(slot)), chart.in_units(mean(draws)),
                  chart.in_units(least), chart.in_units(most));
    }
    figure.panels.push_back(chart.panel({imputed}));
  }
  return figure;
}

Figure masked_figure(const std::vector<MaskedValue>& masked, const std::string& label) {
  constexpr std::size_t most_points = 1500;
  Layer points{.mark = Mark::points};
  for (std::size_t index = 0; index < masked.size(); index += masked.size() / most_points + 1) {
    points.add(significant(masked[index].known), significant(masked[index].imputed));
  }
  const auto [low, high] = std::ranges::minmax_element(points.x);
  return {.name = "masked",
          .title = "Masked values against their imputations",
          .caption = fmt::format("The mean imputation, for {} of {}.", points.x.size(),
                                 counted(masked.size(), "masked value")),
          .panels = {{.x = {with_unit("Known", label)},
                      .y = {with_unit("Imputed", label)},
                      .layers = {diagonal(*low, *high), points}}}};
}

std::string imputation_methods(const Records& records, const Options& options) {
  const ImputationOptions& imputation = options.imputation;
  return preparation_methods(records, options) +
         fmt::format(
             "Values missing before a patient's last result were imputed {} times, in {}, from a "
             "linear regression at each grid time on {}, as many leads and {}, by {}. ",
             imputation.imputations, counted(imputation.sweeps, "sweep"),
             counted(imputation.neighbours, "lag"),
             records.covariates.variables.empty()
                 ? "an intercept"
                 : counted(records.covariates.variables.size(), "baseline covariate"),
             imputation.method == Method::normal
                 ? "normal draws"
                 : "predictive mean matching with " + counted(imputation.donors, "donor")) +
         regression_methods(imputation) +
         fmt::format(
             "As a check, {} of the results inside follow-up were masked and imputed. Imputed "
             "values use later results, so they must not be inputs to a forecast.",
             percent(options.masked_share));
}

}  // namespace

void present(const Completion& completion, Result& result) {
  const Records& records = completion.records;
  const Options& options = completion.options;
  result.add(completion.findings);
  present_records(records, completion.standardiser, result);
  result.write("masked.csv", completion.masked_errors);
  result.write("grid.csv", completion.regression_rows);
  write_imputed(records, completion, result);
  write_coefficients(records.grid, completion, result);

  Report& report = result.report;
  report.title = "Imputation under irregular monitoring";
  std::vector<const Series*> data_sets;
  for (const Imputation& one : completion.imputations) data_sets.push_back(&one.values);
  report.sections.push_back(
      {"Completed records",
       {trajectory_figure(records, options.scale, data_sets, "Observed and imputed values."),
        imputed_patients_figure(records, completion)}});
  if (!records.supplies.empty()) {
    report.sections.back().items.emplace_back(report_adherence(completion, result));
  }
  if (!completion.masked.empty()) {
    result.show(completion.masked_errors);
    report.sections.push_back(
        {"Check",
         {headed(completion.masked_errors, {"Method", "RMSE", "SE", "Values", "Bias", "Coverage"}),
          masked_figure(completion.masked, standardised_label(records.cohort, options.scale))}});
  }
  report.sections.push_back({"Regressions", coefficient_figures(records.grid, completion)});
  report.appendix.push_back(
      headed(completion.regression_rows, {"Day", "Own rows", "Rows", "Pooled"}));
  report.methods = imputation_methods(records, options);
}

}  // namespace nadir::monitoring
