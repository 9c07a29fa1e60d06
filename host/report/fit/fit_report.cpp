#include "host/report/fit/fit_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/analysis/sampled_fit.hpp"
#include "host/io/csv_writer.hpp"
#include "host/io/draw_file.hpp"
#include "host/io/model_file.hpp"
#include "host/report/fit/check_figures.hpp"
#include "host/report/fit/methods.hpp"
#include "host/report/fit/patient_panel.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

constexpr std::size_t patients_per_figure = 12;
constexpr std::size_t most_forest_rows = 20;

std::string effect_label(const CurveSpec& curve, int k, const Cohort& cohort) {
  const Effect& effect = curve.effects[k];
  return with_unit(effect.label, k + 1 == curve.size()
                                     ? cohort.unit
                                     : (effect.rate == Rate::none ? "" : "per day"));
}

/// The population's median of each effect, in the units that a reader thinks in.
ResultTable typical_patient(const Cohort& cohort, const CurveSpec& curve, const Verdict& verdict) {
  ResultTable table{.columns = {"Quantity", "Median", "2.5%", "97.5%"},
                    .title = "The typical patient",
                    .caption = "alpha on the natural scales, at the mean of any covariates."};
  const auto add = [&](const std::string& name, const Summary& alpha, const auto& natural) {
    const double one = natural(alpha.q2_5);
    const double other = natural(alpha.q97_5);
    table.rows.push_back({name, natural(alpha.q50), std::min(one, other), std::max(one, other)});
  };
  const auto alphas = summaries_of(verdict, "alpha");
  for (int k = 0; k < std::ssize(alphas); ++k) {
    const auto size = [&](double alpha) { return std::abs(curve.natural(k, alpha)); };
    add(effect_label(curve, k, cohort), alphas[k], size);
    const Effect& effect = curve.effects[k];
    if (effect.rate == Rate::none) continue;
    add(fmt::format("{} at the rate {} (days)",
                    effect.rate == Rate::decay ? "Half-life" : "Doubling time", effect.name),
        alphas[k], [&](double alpha) { return std::numbers::ln2 / size(alpha); });
  }
  return table;
}

/// Gives the median. rho_s is negative, and a log axis needs its size.
double add_magnitude_interval(Layer& layer, const Summary& effect) {
  layer.lower.push_back(significant(std::min(std::abs(effect.q2_5), std::abs(effect.q97_5))));
  layer.upper.push_back(significant(std::max(std::abs(effect.q2_5), std::abs(effect.q97_5))));
  return significant(std::abs(effect.q50));
}

/// At most a hundred patients, evenly spaced by rank.
Panel ranked_effect_panel(std::span<const Summary> patients, const std::string& label) {
  std::vector<const Summary*> order;
  for (const Summary& patient : patients) {
    if (!std::isnan(patient.q50)) order.push_back(&patient);
  }
  std::sort(order.begin(), order.end(),
            [](auto* a, auto* b) { return std::abs(a->q50) < std::abs(b->q50); });
  Layer layer{.mark = Mark::points, .stroke = Stroke::thin};
  const std::size_t count = std::min<std::size_t>(order.size(), 100);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t rank = (2 * i + 1) * order.size() / (2 * count);
    layer.x.push_back(static_cast<double>(rank + 1));
    layer.y.push_back(add_magnitude_interval(layer, *order[rank]));
  }
  return {.x = {"Patient, by rank"}, .y = {label, AxisScale::log}, .layers = {std::move(layer)}};
}

Panel named_effect_panel(std::span<const Summary> patients, const Cohort& cohort,
                         const std::string& label) {
  Panel panel{
      .x = {label, AxisScale::log}, .y = category_axis("", {}), .layers = {{.mark = Mark::forest}}};
  for (std::size_t i = 0; i < patients.size(); ++i) {
    panel.y.categories.push_back(cohort.patients[i].id);
    panel.layers[0].y.push_back(static_cast<double>(i));
    panel.layers[0].x.push_back(add_magnitude_interval(panel.layers[0], patients[i]));
  }
  return panel;
}

Figure effects_figure(const Cohort& cohort, const CurveSpec& curve, const Verdict& verdict) {
  Figure figure{"effects", "Patients' effects", "Posterior medians with 95% intervals."};
  if (cohort.patients.size() > 100)
    figure.caption += " A hundred evenly spaced ranks are drawn; summary.csv holds all.";
  for (int k = 0; k < curve.size(); ++k) {
    const auto patients = summaries_of(verdict, curve.effects[k].name);
    const std::string label = effect_label(curve, k, cohort);
    figure.panels.push_back(cohort.patients.size() <= most_forest_rows
                                ? named_effect_panel(patients, cohort, label)
                                : ranked_effect_panel(patients, label));
  }
  return figure;
}

/// The rows `order` of one regression, from the top.
Panel coefficient_forest(std::span<const Summary> betas, const std::vector<std::string>& columns,
                         const std::vector<std::size_t>& order, const CurveSpec& curve,
                         int effect) {
  Panel panel{std::string("Effect on ") + curve.effects[effect].name,
              {"Change in " + curve.transformed_name(effect)},
              category_axis("", {}),
              {vertical_rule(0)}};
  Layer layer{.mark = Mark::forest};
  for (const std::size_t column : order) {
    layer.y.push_back(static_cast<double>(layer.y.size()));
    layer.x.push_back(betas[column].q50);
    layer.lower.push_back(betas[column].q2_5);
    layer.upper.push_back(betas[column].q97_5);
    panel.y.categories.push_back(columns[column]);
  }
  panel.layers.push_back(std::move(layer));
  return panel;
}

ReportSection covariates_section(const CurveFitResult& fit) {
  const std::size_t columns = fit.covariate_columns.size();
  Figure largest{"covariates", "Covariate effects",
                 "Posterior medians with 95% intervals, per SD of a continuous covariate and per "
                 "unit of a 0/1 one."};
  if (columns > most_forest_rows)
    largest.caption +=
        fmt::format(" The {} with the largest posterior means, of {}.", most_forest_rows, columns);
  Figure all{"all_covariates", "All covariate effects",
             "Posterior medians with 95% intervals, in the order of summary.csv."};
  for (const int effect : fit.model.population.regressed) {
    const std::string name = fit.model.curve.effect_names().at(effect);
    const auto betas = summaries_of(fit.sampled.verdict, "beta_" + name);
    std::vector<std::size_t> order(betas.size());
    std::iota(order.begin(), order.end(), 0);
    if (columns > most_forest_rows)
      all.panels.push_back(
          coefficient_forest(betas, fit.covariate_columns, order, fit.model.curve, effect));
    const auto size = [&](std::size_t j) {
      return std::isnan(betas[j].mean) ? 0 : std::abs(betas[j].mean);
    };
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return size(a) > size(b); });
    order.resize(std::min(order.size(), most_forest_rows));
    largest.panels.push_back(
        coefficient_forest(betas, fit.covariate_columns, order, fit.model.curve, effect));
  }
  return {"Covariates", {std::move(largest), std::move(all)}};
}

/// With the outliers marked.
Panel fitted_panel(const CurveFitResult& fit, std::size_t patient, const PatientCurve& curve) {
  const ErrorFamily& error = fit.model.error.family;
  Panel panel =
      patient_panel(fit.cohort.patients[patient], fit.cohort, curve,
                    {.error = error.scale, .rule = fit.rule, .zero_limit = error.zero_limit});
  Layer marks{.mark = Mark::points, .label = "Outlier", .colour = Colour::vermilion};
  for (const FittedRow& row :
       std::ranges::equal_range(fit.rows, patient, {}, &FittedRow::patient)) {
    if (!row.outlier) continue;
    marks.x.push_back(row.visit.time);
    const bool at_limit = row.visit.limit_unknown() && panel.y.scale == AxisScale::log;
    marks.y.push_back(at_limit ? error.zero_limit : row.visit.value);
  }
  if (!marks.x.empty()) panel.layers.push_back(std::move(marks));
  return panel;
}

void add_patient_figures(Report& report, const CurveFitResult& fit) {
  const Cohort& cohort = fit.cohort;
  std::string caption =
      "Posterior median of the curve with its 95% band, which leaves out measurement error. ";
  caption += fit.rule ? "Progression is " + describe_rule(*fit.rule, cohort.unit) + "."
                      : "Give --unit and --rule to draw the progression line.";
  if (fit.options.shown.ids.empty() && fit.shown.size() < cohort.patients.size()) {
    caption += fmt::format(
        " These are {} of {} patients, chosen evenly by length of follow-up; --show names others.",
        fit.shown.size(), cohort.patients.size());
  }
  for (std::size_t first = 0; first < fit.shown.size(); first += patients_per_figure) {
    const std::size_t number = first / patients_per_figure + 1;
    Figure figure{number == 1 ? "patients" : fmt::format("patients_{}", number), "Patients' fits",
                  caption};
    for (std::size_t i = first; i < std::min(first + patients_per_figure, fit.shown.size()); ++i) {
      figure.panels.push_back(fitted_panel(fit, fit.shown[i], fit.curves[i]));
    }
    if (figure.panels.size() > 4) figure.columns = 3;
    (number == 1 ? report.sections : report.pages)
        .push_back({number == 1 ? "Patients" : "Further patients", {std::move(figure)}});
  }
}

ResultTable evidence_table(const CurveFitResult& fit) {
  ResultTable table{
      .columns = {"error", "tails", "zero_limit", "false_zeros", "chosen", "difference",
                  "difference_se"},
      .title = "Evidence for the error",
      .caption =
          "The expected log density of new patients' values, less that under the chosen "
          "error, with its standard error."};
  for (const auto& [family, difference, se] : fit.error_evidence) {
    table.rows.push_back({name_of(family.scale), name_of(family.tails), family.zero_limit,
                          family.false_zeros, family == fit.model.error.family, difference, se});
  }
  return table;
}

ReportSection check_section(const CurveFitResult& fit) {
  ReportSection section{"Model check"};
  if (fit.check && !fit.check->failures.empty()) {
    ResultTable table{.columns = {"Statistic", "Where", "Observed", "Simulated"},
                      .title = "Where the predictive check fails",
                      .caption = "Worst first."};
    for (const Comparison& failure : fit.check->failures)
      table.rows.push_back({failure.statistic, failure.where, failure.observed, failure.simulated});
    section.items.emplace_back(std::move(table));
  }
  if (fit.check) section.items.emplace_back(predictive_check_figure(fit));
  section.items.emplace_back(residuals_figure(fit));
  Figure worst{
      "worst_patients", "The worst-fitted patients",
      "By the mean squared distance of their values from their curves, in the error's scale."};
  for (std::size_t i = 0; i < fit.worst.size(); ++i)
    worst.panels.push_back(fitted_panel(fit, fit.worst[i], fit.worst_curves[i]));
  if (!fit.worst.empty()) section.items.emplace_back(std::move(worst));
  if (!fit.error_evidence.empty()) section.items.emplace_back(evidence_table(fit));
  return section;
}

/// Draws are single precision, so what comes of them needs no more digits.
void write_fitted(const CurveFitResult& fit, const std::filesystem::path& path) {
  CsvWriter csv(path, {"patient", "time", "value", "fitted", "population", "residual", "outlier"});
  for (const FittedRow& row : fit.rows) {
    csv.row(fit.cohort.patients[row.patient].id, row.visit.time, row.visit.value,
            static_cast<float>(row.fitted), static_cast<float>(row.population),
            static_cast<float>(row.residual), row.outlier);
  }
  csv.close();
}

}  // namespace

void present(const CurveFitResult& fit, Result& result) {
  const Cohort& cohort = fit.cohort;
  const ModelSpec& model = fit.model;
  const Verdict& verdict = fit.sampled.verdict;
  result.add_sources(cohort.sources);
  result.add(fit.findings);
  write_model_file(result.file("model.nc"), fit.saved);
  write_fitted(fit, result.file("fitted.csv"));
  result.record_table("error_evidence", evidence_table(fit));

  Report& report = result.report;
  report.title = fmt::format("Fit of the {} curve to {}", model.curve.name,
                             counted(cohort.patients.size(), "patient"));
  add_patient_figures(report, fit);
  report.sections.push_back({"Effects", {effects_figure(cohort, model.curve, verdict)}});
  if (!fit.covariate_columns.empty()) report.sections.push_back(covariates_section(fit));
  report.sections.push_back(check_section(fit));
  report.methods = curve_methods(cohort, model, fit.covariate_columns.size()) +
                   error_choice_methods(fit.error_evidence) + " " +
                   sampling_methods(fit.sampled, fit.options.sampler.rule);
  present(fit.sampled, result);
  report.sections.front().items.emplace_back(typical_patient(cohort, model.curve, verdict));
  auto* file = dynamic_cast<DrawFile*>(fit.sampled.draws.get());
  if (fit.options.posterior_predictive && file != nullptr) {
    posterior_predictive(cohort, model, *file, fit.options.sampler.seed,
                         [&](std::span<const float> values) { file->append_predictive(values); });
  }
  result.close_draw_files(cohort);
}

}  // namespace nadir
