// `nadir fit`, `survival` and `simulate` for the curve models.
#include "host/cli/command.hpp"
#include "host/options/common_options.hpp"
#include "host/options/curve_options.hpp"
#include "host/report/fit/fit_report.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

ExitStatus run_fit_curve(const Invocation& invocation) {
  const FitOptions options = read_fit_options(invocation.settings, curve_named(invocation.model));
  Result result = open_result(invocation, {"draws.nc", "summary.csv", "model.nc", "fitted.csv"});
  const Dataset data = load_lean_dataset(invocation.arguments[0], invocation.settings);
  present(fit_curve(data, options, result.with_draw_files(invocation.context)), result);
  return result.finish();
}

const Registration fit_curve_registration(
    {.name = "fit",
     .models = curve_names(),
     .arguments = {"DATA"},
     .summary = "Sample a model's posterior",
     .example = "nadir fit biexponential cohort/measurements.csv --out fit",
     .flags = {output_flags(),
               input_flags(),
               patient_flags(),
               covariate_flags(),
               curve_flags(),
               sampler_flags(),
               rule_flags(),
               {{"--landmark", "relapse.lab_landmark", "CYCLES",
                 "Summarise lab series up to here, as predict needs"},
                {"--show", "report.show", "ID,ID,...", "The patients whose fits the report draws"},
                {"--log-likelihood", "curve.log_likelihood", "",
                 "Also save each patient's log-likelihood"},
                {"--posterior-predictive", "report.posterior_predictive", "",
                 "Also save each value as measured again in every draw"}}},
     .run = run_fit_curve});

ExitStatus run_survival(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Result result =
      open_result(invocation, {"cox.csv", "curves.csv", "tests.csv", "effects.csv", "summary.csv"});
  const SurvivalOptions options = read_survival_options(settings);
  const Dataset data = load_lean_dataset(invocation.arguments[0], settings);
  present(analyse_survival(data, options, invocation.context), result);
  return result.finish();
}

Flags survival_flags() {
  return {
      {"--event", "survival.event", "NAME", "An event of the --patients file, or progression"},
      {"--landmark", "survival.landmark", "CYCLES", "Fit up to here, and follow from here"},
      {"--cycle", "relapse.cycle", "DAYS", "The length of a cycle"},
      {"--curve", "survival.curve", "NAME", "The curve, as for `nadir fit`"},
      {"--fdr", "survival.false_discovery_rate", "Q", "The covariate tests' false discovery rate"}};
}

const Registration survival_registration(
    {.name = "survival",
     .arguments = {"DATA"},
     .summary = "Survival by fitted effects, and tests of the effects by covariate",
     .example =
         "nadir survival measurements.csv --patients patients.csv --covariates all --out survival",
     .flags = {output_flags(), survival_flags(), input_flags(), patient_flags(), covariate_flags(),
               rule_flags(), curve_flags(), sampler_flags()},
     .run = run_survival});

ExitStatus simulate_curve(const Invocation& invocation) {
  Result result = open_result(invocation, {"measurements.csv", "patients.csv", "truth.csv"});
  const TrialOptions options =
      read_trial_options(invocation.settings, curve_named(invocation.model));
  present(simulate_trial(options, invocation.context), result);
  return result.finish();
}

const Registration simulate_curve_registration(
    {.name = "simulate",
     .models = curve_names(),
     .summary = "Simulate a cohort",
     .example = "nadir simulate biexponential --size 229 --out cohort",
     .flags = {{{"--size", "simulate.size", "N", "Patients"},
                {"--visits", "simulate.curve.visits", "N", "The most visits of a patient"},
                {"--spacing", "simulate.curve.spacing", "DAYS", "Between visits"},
                {"--noise", "simulate.curve.noise", "SD", "Of a measurement"},
                {"--covariates", "simulate.curve.covariates", "N",
                 "Binary covariates, of which the last two have an effect"},
                {"--never-responders", "simulate.curve.never_responders", "SHARE",
                 "Patients with no sensitive cells"}},
               curve_flags(),
               rule_flags(),
               output_flags()},
     .run = simulate_curve});

}  // namespace
}  // namespace nadir
