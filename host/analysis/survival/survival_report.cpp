#include "host/analysis/survival/survival_report.hpp"

#include <fmt/core.h>

#include "host/analysis/fit/methods.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/report/fit_output.hpp"

namespace nadir {
namespace {

std::string origin_sentence(const SurvivalSettings& settings) {
  if (settings.landmark) {
    return fmt::format(
        "Effects come from values up to day {:g}, the landmark, and survival runs from then.",
        *settings.landmark);
  }
  return "Effects come from the whole follow-up, which the event itself cuts short, so their "
         "association with survival is partly circular.";
}

std::string survival_methods(const SurvivalStudy& study) {
  const SurvivalSettings& settings = study.settings;
  std::string text = fmt::format(
      "The event was {}. {} Patients at risk were split at the median of each effect's posterior "
      "medians and compared by Kaplan-Meier estimates with log-log Greenwood intervals, the "
      "log-rank test and Cox regression with Efron's handling of ties; a second Cox model took the "
      "transformed effect as a continuous term. These treat the posterior medians as known.",
      study.event, origin_sentence(settings));
  if (study.covariates.empty()) return text;
  return text +
         fmt::format(
             " The medians of all fitted patients were compared between the levels of each binary "
             "covariate by {} t test on the {} scale, with Benjamini-Hochberg q-values over all "
             "tests and a false discovery rate of {}.",
             settings.variances == Variances::equal ? "Student's" : "Welch's",
             settings.scale == EffectScale::natural ? "natural" : "transformed",
             settings.false_discovery_rate);
}

}  // namespace

void describe_survival(Result& result, const SurvivalStudy& study, const CurveFit& fit,
                       const FitResult& sampled, const ConvergenceRule& rule) {
  Report& report = result.report;
  report.title = "Survival by fitted effects";
  result.record("event", study.event);
  result.record("landmark_day", study.settings.landmark.value_or(undefined));
  result.record("error", error_name(fit.model.error));
  Findings findings{.verdict = std::exchange(result.report.findings, {})};
  add_convergence(findings, sampled);
  result.add(findings);
  present(sampled, result);
  if (!sampled.verdict.converged && study.settings.landmark) {
    report.shortfalls.emplace_back(
        "A later --landmark would give the fit more values of each patient.");
  }
  report.findings.push_back(origin_sentence(study.settings));

  const std::vector<FittedEffect> effects = fitted_effects(study.settings.curve, sampled.verdict);
  report.sections.insert(report.sections.begin(), {survival_by_effects(study, effects, result),
                                                   covariate_tests(study, effects, result)});
  report.methods = fmt::format("{} {} {}", curve_methods(study.cohort, fit),
                               sampling_methods(sampled, rule), survival_methods(study));
}

}  // namespace nadir
