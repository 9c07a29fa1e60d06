// `nadir survival`: time to an event by each fitted effect, and covariate tests.
#include "host/cli/open_result.hpp"
#include "host/cli/relapse_flags.hpp"
#include "host/options/input_options.hpp"
#include "host/options/survival_options.hpp"
#include "host/report/survival/survival_report.hpp"

namespace nadir {
namespace {

ExitStatus run_survival(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Result result =
      open_result(invocation, {"cox.csv", "curves.csv", "tests.csv", "effects.csv", "summary.csv"});
  const SurvivalOptions options = read_survival_options(settings);
  const Dataset data = load_dataset(invocation.arguments[0], read_input_options(settings));
  present(analyse_survival(data, options, invocation.context), result);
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
