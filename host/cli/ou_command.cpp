// `nadir fit`, `simulate` and `recover` for the Ornstein-Uhlenbeck models.
#include "host/cli/command.hpp"
#include "host/data/cells.hpp"
#include "host/options/common_options.hpp"
#include "host/options/ou_options.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

ExitStatus run_fit_ou(const Invocation& invocation) {
  Result result = open_result(
      invocation, {"draws.nc", "model.nc", "summary.csv", "group_summary.csv", "pairwise.csv",
                   "paths.csv", "checks.csv", "check_summary.csv", "correlations.csv"});
  const auto options = read_ou_fit_options(invocation.settings, ou_kind_named(invocation.model));
  Dataset data = load_dataset(invocation.arguments[0], read_input_options(invocation.settings));
  const bool has_groups = has_name(data.measurements->columns(), options.cohort.group);
  if (!has_groups && options.companion.empty()) data.measurements.reset();
  present(fit_ou(data, options, result.with_draw_files(invocation.context)), result);
  return result.finish();
}

ExitStatus run_simulate_ou(const Invocation& invocation) {
  Result result = open_result(invocation, {"measurements.csv", "patients.csv", "truth.csv"});
  const OuDesign design = read_ou_design(invocation.settings, ou_kind_named(invocation.model));
  present(design, invocation.context, result);
  return result.finish();
}

ExitStatus run_recover_ou(const Invocation& invocation) {
  Result result = open_result(invocation, {"estimates.csv", "performance.csv"});
  const auto options = read_ou_recovery_options(invocation.settings);
  const Dataset data = load_lean_dataset(invocation.arguments[0], invocation.settings);
  present(recover_ou(data, options, invocation.context), result);
  return result.finish();
}

const Registration fit_ou_registration(
    {.name = "fit",
     .models = ou_names(),
     .arguments = {"DATA"},
     .summary = "Fit a mean-reverting process by group, and check its predictions",
     .example =
         "nadir fit ou series.csv --marker x --time-unit years --patients groups.csv --out ou",
     .flags =
         {{{"--group", "ou.group", "COLUMN", "Of groups, if not \"Group\"; none for one group"},
           {"--show", "report.show", "ID,ID,...", "The patients whose paths the report draws"},
           {"--companion", "ou.companion", "MARKER", "A second marker to draw beside the first"}},
          input_flags(),
          patient_flags(),
          sampler_flags(),
          output_flags()},
     .run = run_fit_ou});

const Registration simulate_ou_registration(
    {.name = "simulate",
     .models = ou_names(),
     .summary = "Simulate a cohort",
     .example = "nadir simulate ou --size 50 --out cohort",
     .flags = {{{"--size", "simulate.ou.size", "N", "Patients"},
                {"--visits", "simulate.ou.visits", "N", "The most visits of a patient"},
                {"--spacing", "simulate.ou.spacing", "DAYS", "The mean gap between visits"},
                {"--noise", "simulate.ou.tau", "SD", "tau"},
                {"--theta", "simulate.ou.theta", "A,B,...",
                 "Each group's reversion rate, per year"},
                {"--sigma", "simulate.ou.sigma", "A,B,...", "Each group's diffusion scale"}},
               output_flags()},
     .run = run_simulate_ou});

const Registration recover_ou_registration(
    {.name = "recover",
     .models = {"ou"},
     .arguments = {"DATA"},
     .summary = "Compare estimators on series simulated at DATA's visit times",
     .example = "nadir recover ou series.csv --marker x --time-unit years --out recovery",
     .flags = {{{"--simulations", "recover.simulations", "N", "Of each scenario"},
                {"--mu", "recover.mu", "A,B,...", "Each scenario's level"},
                {"--theta", "recover.theta", "A,B,...", "Each scenario's reversion rate, per year"},
                {"--sigma", "recover.sigma", "A,B,...", "Each scenario's diffusion scale"}},
               input_flags(),
               patient_flags(),
               sampler_flags(),
               output_flags()},
     .run = run_recover_ou});

}  // namespace
}  // namespace nadir
