// `nadir simulate biexponential|stein-fojo`: a simulated trial.
#include "host/cli/open_result.hpp"
#include "host/cli/relapse_flags.hpp"
#include "host/options/trial_options.hpp"
#include "host/report/fit/trial_report.hpp"

namespace nadir {
namespace {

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
