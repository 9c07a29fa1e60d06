#include "host/analysis/fit/fit_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/analysis/fit/methods.hpp"
#include "host/analysis/fit/patient_panel.hpp"
#include "host/analysis/fit/predictive_check.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/analysis/shown_patients.hpp"
#include "host/core/statistics.hpp"
#include "host/models/progression.hpp"
#include "host/options/fit_options.hpp"
#include "host/options/forecast_options.hpp"
#include "host/options/sampler_options.hpp"
#include "host/report/fit_output.hpp"

namespace nadir {
namespace {

constexpr std::size_t patients_per_figure = 12;
constexpr std::size_t most_forest_rows = 20;

/// A rule that was asked for must suit the unit. The default one is drawn only where it does.
std::optional<ProgressionRule> rule_to_draw(const Settings& settings, const Cohort& cohort) {
  try {
    return read_rule_options(settings).in_unit(cohort.unit);
  } catch (const InputError&) {
    if (settings.given("progression.rule")) throw;
    return std::nullopt;
  }
}

std::string effect_label(const std::string& effect, const Cohort& cohort) {
  if (effect == "rho_s") return "Decay rate -rho_s (per day)";
  if (effect == "rho_r") return "Growth rate rho_r (per day)";
  return effect == "pi_r" ? "Resistant share pi_r" : with_unit("Baseline m0", cohort.unit);
}

/// The population's median of each effect, in the units that a reader thinks in.
ResultTable typical_patient(const Cohort& cohort, CurveKind curve, const Verdict& verdict) {
  ResultTable table{.columns = {"Quantity", "Median", "2.5%", "97.5%"},
                    .title = "The typical patient",
                    .caption = "alpha on the natural scales, at the mean of any covariates."};
  const auto add = [&](const std::string& name, const Summary& alpha, const auto& natural) {
    const double one = natural(alpha.q2_5);
    const double other = natural(alpha.q97_5);
    table.rows.push_back({name, natural(alpha.q50), std::min(one, other), std::max(one, other)});
  };
  const std::vector<std::string> names = effect_names(curve);
  const auto alphas = summaries_of(verdict, "alpha");
  for (int k = 0; k < std::ssize(alphas); ++k) {
    const auto size = [&](double alpha) { return std::abs(natural_effect(curve, k, alpha)); };
    add(effect_label(names[k], cohort), alphas[k], size);
    if (!names[k].starts_with("rho")) continue;
    add(names[k] == "rho_s" ? "Half-life of the sensitive part (days)"
                            : "Doubling time of the resistant part (days)",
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

Figure effects_figure(const Cohort& cohort, CurveKind curve, const Verdict& verdict) {
  Figure figure{"effects", "Patients' effects", "Posterior medians with 95% intervals."};
  if (cohort.patients.size() > 100)
    figure.caption += " A hundred evenly spaced ranks are drawn; summary.csv holds all.";
  for (const std::string& name : effect_names(curve)) {
    const auto patients = summaries_of(verdict, name);
    const std::string label = effect_label(name, cohort);
    figure.panels.push_back(cohort.patients.size() <= most_forest_rows
                                ? named_effect_panel(patients, cohort, label)
                                : ranked_effect_panel(patients, label));
  }
  return figure;
}

/// The rows `order` of one regression, from the top.
Panel coefficient_forest(std::span<const Summary> betas, const Design& design,
                         const std::vector<std::size_t>& order, const std::string& effect) {
  Panel panel{"Effect on " + effect,
              {"Change in " + transformed_name(effect)},
              category_axis("", {}),
              {vertical_rule(0)}};
  Layer layer{.mark = Mark::forest};
  for (const std::size_t column : order) {
    layer.y.push_back(static_cast<double>(layer.y.size()));
    layer.x.push_back(betas[column].q50);
    layer.lower.push_back(betas[column].q2_5);
    layer.upper.push_back(betas[column].q97_5);
    panel.y.categories.push_back(design.columns[column]);
  }
  panel.layers.push_back(std::move(layer));
  return panel;
}

void add_covariates(Report& report, const CurveFit& fit, const Verdict& verdict) {
  const std::size_t columns = fit.design.columns.size();
  Figure largest{"covariates", "Covariate effects",
                 "Posterior medians with 95% intervals, per SD of a continuous covariate and per "
                 "unit of a 0/1 one."};
  if (columns > most_forest_rows)
    largest.caption +=
        fmt::format(" The {} with the largest posterior means, of {}.", most_forest_rows, columns);
  Figure all{"all_covariates", "All covariate effects",
             "Posterior medians with 95% intervals, in the order of summary.csv."};
  for (const int effect : regressed_effects(fit.model.curve)) {
    const std::string name = effect_names(fit.model.curve).at(effect);
    const auto betas = summaries_of(verdict, "beta_" + name);
    std::vector<std::size_t> order(betas.size());
    std::iota(order.begin(), order.end(), 0);
    if (columns > most_forest_rows)
      all.panels.push_back(coefficient_forest(betas, fit.design, order, name));
    const auto size = [&](std::size_t j) {
      return std::isnan(betas[j].mean) ? 0 : std::abs(betas[j].mean);
    };
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return size(a) > size(b); });
    order.resize(std::min(order.size(), most_forest_rows));
    largest.panels.push_back(coefficient_forest(betas, fit.design, order, name));

    const auto clear = std::count_if(betas.begin(), betas.end(),
                                     [](auto& beta) { return beta.q2_5 > 0 || beta.q97_5 < 0; });
    report.findings.push_back(fmt::format(
        "Coefficients on {} whose 95% interval excludes zero: {} of {}.", name, clear, columns));
  }
  report.sections.push_back({"Covariates", {std::move(largest), std::move(all)}});
}

}  // namespace

CurveFitReport::CurveFitReport(const Settings& settings, const Cohort& cohort)
    : cohort_(cohort),
      convergence_(read_sampler_settings(settings).rule),
      seed_(settings.seed()),
      rule_(rule_to_draw(settings, cohort)),
      shown_(patients_to_draw(read_shown_patients(settings), cohort)),
      named_(!settings.texts("report.show").empty()),
      draws_(settings.integer("report.draws", {1})),
      simulations_(settings.integer("report.simulations")) {}

void CurveFitReport::add_patients(Report& report, const CurveModel& model,
                                  const DrawStore& draws) const {
  std::string caption =
      "Posterior median of the curve with its 95% band, which leaves out measurement error. ";
  caption += rule_ ? "Progression is " + describe_rule(*rule_, cohort_.unit) + "."
                   : "Give --unit and --rule to draw the progression line.";
  if (!named_ && shown_.size() < cohort_.patients.size()) {
    caption += fmt::format(
        " These are {} of {} patients, chosen evenly by length of follow-up; --show names others.",
        shown_.size(), cohort_.patients.size());
  }
  const PatientView view{.curve = model.curve, .error = model.error, .rule = rule_};
  for (std::size_t first = 0; first < shown_.size(); first += patients_per_figure) {
    const std::size_t number = first / patients_per_figure + 1;
    Figure figure{number == 1 ? "patients" : fmt::format("patients_{}", number), "Patients' fits",
                  caption};
    for (std::size_t i = first; i < std::min(first + patients_per_figure, shown_.size()); ++i) {
      figure.panels.push_back(patient_panel(cohort_.patients[shown_[i]], cohort_,
                                            spaced_effects(draws, model.curve, shown_[i], draws_),
                                            view));
    }
    if (figure.panels.size() > 4) figure.columns = 3;
    (number == 1 ? report.sections : report.pages)
        .push_back({number == 1 ? "Patients" : "Further patients", {std::move(figure)}});
  }
}

void CurveFitReport::add_to(Result& result, const CurveFit& fit, const FitResult& sampled) const {
  Report& report = result.report;
  const CurveModel& model = fit.model;
  report.title = fmt::format("Fit of the {} curve to {}", curve_name(model.curve),
                             counted(cohort_.patients.size(), "patient"));
  report.findings.push_back(fmt::format("The error model is {}.", error_name(model.error)));
  result.record("error", error_name(model.error));
  result.record("patients", cohort_.patients.size());
  add_patients(report, model, *sampled.draws);
  report.sections.push_back({"Effects", {effects_figure(cohort_, model.curve, sampled.verdict)}});
  if (!fit.design.columns.empty()) add_covariates(report, fit, sampled.verdict);
  if (simulations_ > 0) {
    report.sections.push_back(
        {"Model check",
         {visual_predictive_check(cohort_, fit, *sampled.draws, rule_, simulations_, seed_)}});
  }
  report.methods = curve_methods(cohort_, fit) + " " + sampling_methods(sampled, convergence_);
  Findings findings{.verdict = std::exchange(result.report.findings, {})};
  add_convergence(findings, sampled);
  result.add(findings);
  present(sampled, result);
  report.sections.front().items.emplace_back(
      typical_patient(cohort_, model.curve, sampled.verdict));
}

}  // namespace nadir
