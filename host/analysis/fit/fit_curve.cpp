#include "host/analysis/fit/fit_curve.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/analysis/sampled_fit.hpp"
#include "host/core/errors.hpp"
#include "host/models/choose_target.hpp"

namespace nadir {
namespace {

/// A thousand patients' R-hats all settle only with about this many draws.
constexpr std::size_t first_check_of_fit = 4000;
constexpr double baseline_only_days = 28;

/// A rule that was asked for must suit the unit. The default one is used only where it does.
std::optional<ProgressionRule> suitable_rule(const RuleOptions& rule, const Cohort& cohort) {
  try {
    return rule.in_unit(cohort.unit, cohort.marker);
  } catch (const InputError&) {
    if (rule.chosen) throw;
    return std::nullopt;
  }
}

SavedModel saved_model(const CurveFitResult& fit, const Encoding& encoding) {
  const Cohort& cohort = fit.cohort;
  const std::vector<const Patient*> patients = all_patients(cohort);
  return {.spec = fit.model,
          .population = population_draws(fit.model, *fit.sampled.draws, most_saved_draws),
          .monitoring = learn_monitoring(patients),
          .encoding = encoding.columns().empty() ? std::nullopt : std::optional(encoding),
          .censoring = fit.options.model.censoring,
          .baseline_window = fit.options.model.baseline_window,
          .marker = cohort.marker,
          .unit = cohort.unit,
          .days_per_time = cohort.days_per_time,
          .rule_settings = fit.options.rule_settings,
          .rule = fit.rule,
          .patients = patients.size(),
          .converged = fit.sampled.verdict.converged};
}

std::vector<PatientCurve> shown_curves(const CurveFitResult& fit, const Context& context) {
  const CurveSpec& curve = fit.model.curve;
  std::vector<PatientCurve> curves;
  for (const std::size_t i : fit.shown) {
    context.throw_if_cancelled();
    const double last_visit = fit.cohort.patients[i].visits.back().time;
    const EffectDraws draws = spaced_effects(*fit.sampled.draws, curve, i, fit.options.band_draws);
    curves.push_back(patient_curve(curve, draws, last_visit > 0 ? last_visit : baseline_only_days));
  }
  return curves;
}

Findings fit_findings(const CurveFitResult& fit) {
  Findings findings{.left_out = fit.cohort.left_out,
                    .facts = {{"patients", fit.cohort.patients.size()}}};
  add_error_choice(findings, {fit.model, fit.error_evidence}, fit.cohort.unit);
  add_convergence(findings, fit.sampled);
  for (const std::string& effect : fit.model.curve.effect_names()) {
    const auto betas = summaries_of(fit.sampled.verdict, "beta_" + effect);
    if (betas.empty()) continue;
    const auto clear = std::count_if(betas.begin(), betas.end(),
                                     [](auto& beta) { return beta.q2_5 > 0 || beta.q97_5 < 0; });
    findings.verdict.push_back(
        fmt::format("Coefficients on {} whose 95% interval excludes zero: {} of {}.", effect, clear,
                    betas.size()));
  }
  return findings;
}

}  // namespace

CurveFitResult fit_curve(const Dataset& data, const FitOptions& options, const Context& context) {
  context.begin();
  CurveFitResult fit{.options = options, .cohort = data.cohort};
  Cohort& cohort = fit.cohort;
  prepare_for_curve(cohort, options.model);
  const Covariates covariates(data, cohort, options.covariates);
  const CovariateValues values = covariates.at(options.lab_landmark);
  const Encoding encoding = Encoding::learn(values);
  add_provenance(cohort, covariates);

  fit.rule = suitable_rule(options.rule, cohort);
  fit.shown = patients_to_draw(options.shown, cohort);
  const ModelChoice choice =
      choose_model(options.model, all_patients(cohort), cohort.unit, options.sampler, context);
  fit.error_evidence = choice.evidence;
  CurveFit problem = whole_cohort_fit(cohort, choice.model);
  problem.design = encoding.apply(values);
  problem.log_likelihood = options.log_likelihood;
  fit.model = problem.model;
  fit.covariate_columns = problem.design.columns;

  fit.sampled =
      run_fit({.posterior = curve_posterior(problem),
               .store = context.draw_store("draws"),
               .first_check = first_check_of_fit},
              options.sampler, choose_target(context.device, options.sampler, 1), context);
  fit.sampled.draws->flush_during([&] {
    fit.saved = saved_model(fit, encoding);
    fit.curves = shown_curves(fit, context);
    if (options.simulations == 0) return;
    fit.check = predictive_check(cohort, problem, *fit.sampled.draws, fit.rule, options.simulations,
                                 options.sampler.seed, context);
  });

  fit.findings = fit_findings(fit);
  for (const auto* notes : {&covariates.notes(), &encoding.notes()}) {
    fit.findings.verdict.insert(fit.findings.verdict.end(), notes->begin(), notes->end());
  }
  return fit;
}

void add_provenance(Cohort& cohort, const Covariates& covariates) {
  std::ranges::copy(covariates.sources(), std::back_inserter(cohort.sources));
  std::ranges::copy(covariates.left_out(), std::back_inserter(cohort.left_out));
}

void add_error_choice(Findings& findings, const ModelChoice& choice, std::string_view unit) {
  const ErrorFamily& family = choice.model.error.family;
  findings.facts.insert({{"error", name_of(family.scale)},
                         {"tails", name_of(family.tails)},
                         {"zero_limit", family.zero_limit},
                         {"false_zeros", family.false_zeros}});
  std::string sentence = "The model has " + describe_error(family, unit);
  const auto rival =
      std::ranges::find_if(choice.evidence, [&](auto& other) { return other.family != family; });
  if (rival != choice.evidence.end()) {
    sentence += fmt::format(
        ", chosen from {} by how well they predict new patients. Its closest rival, {}, is {} by "
        "{:.1f} in log density (SE {:.1f}){}",
        choice.evidence.size(), describe_error(rival->family, unit),
        rival->difference > 0 ? "better" : "worse", std::abs(rival->difference),
        rival->difference_se, rival->difference > 0 ? ", too little to prefer" : "");
  }
  findings.verdict.push_back(sentence + ".");
}

}  // namespace nadir
