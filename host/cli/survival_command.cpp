// `nadir survival`: time to an event by each fitted effect, and covariate tests.
#include "host/analysis/survival/survival_report.hpp"
#include "host/cli/input_flags.hpp"
#include "host/cli/open_result.hpp"
#include "host/cli/relapse_flags.hpp"
#include "host/data/load_cohort.hpp"
#include "host/models/choose_target.hpp"
#include "host/options/model_options.hpp"
#include "host/options/sampler_options.hpp"
#include "host/report/progress.hpp"

namespace nadir {
namespace {

ExitStatus run_survival(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Result result =
      open_result(invocation, {"cox.csv", "curves.csv", "tests.csv", "effects.csv", "summary.csv"});
  const SamplerSettings sampler = read_sampler_settings(settings);
  const SurvivalStudy study =
      prepare_survival(load_cohort(invocation.arguments.front(), settings), settings);
  result.add_cohort(study.cohort);

  // Without covariates, which the tests would otherwise find by construction.
  const CurveFit fit =
      whole_cohort_fit(study.cohort, read_model_options(settings, study.settings.curve));
  const FitResult sampled = [&] {
    return run_fit({.posterior = curve_posterior(fit)}, sampler,
                   choose_target(invocation.context.device, sampler, 1), invocation.context);
  }();
  describe_survival(result, study, fit, sampled, sampler.rule);
  return result.finish();
}

Flags survival_flags() {
  return {
      {"--event", "survival.event", "NAME", "An event of the --patients file, or progression"},
      {"--landmark", "survival.landmark", "CYCLES", "Fit up to here, and follow from here"},
      {"--cycle", "relapse.cycle", "DAYS", "The length of a cycle"},
      {"--curve", "survival.curve", "NAME", "biexponential or stein-fojo"},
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

}  // namespace
}  // namespace nadir
