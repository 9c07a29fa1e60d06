// The long runs, `nadir evaluate` and `nadir calibrate`, and `nadir merge` for their shards.
#include "host/analysis/calibrate/calibrate.hpp"
#include "host/analysis/evaluate/evaluate.hpp"
#include "host/cli/command.hpp"
#include "host/options/common_options.hpp"
#include "host/options/curve_options.hpp"
#include "host/report/long_run/result_checkpoint.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

ExitStatus evaluate_forecasts(const Invocation& invocation) {
  Result result =
      open_result(invocation,
                  {"forecasts.csv", "metrics.csv", "fits.csv", "replicates.csv", "overall.csv",
                   "thresholds.csv", "differences.csv", "calibration.csv", "decision_curve.csv",
                   "at_risk.csv", "schedule.csv"},
                  resume_choice(invocation.settings));
  ResultCheckpoint checkpoint(result, invocation.settings);
  const Settings& settings = checkpoint.settings();
  const Dataset data = load_lean_dataset(invocation.arguments.front(), settings);
  present(evaluate(data, read_evaluate_options(settings), checkpoint.attach(invocation.context)),
          result);
  return checkpoint.finish_result();
}

Flags evaluation_flags() {
  return {
      {"--replicates", "evaluate.replicates", "N", "Bootstrap replicates"},
      {"--landmarks", "evaluate.landmarks", "CYCLES", "Such as 1:19, 2:18:2 or 3,6,12"},
      {"--models", "evaluate.models", "A,B",
       "Of constant, linear, landmark, uncorrected, population and covariates"},
      {"--curve", "evaluate.curve", "NAME", "The curve, as for `nadir fit`"},
      {"--events", "progression.events", "A,B",
       "Further events in the patient file, such as os for os_time and os_event"},
      {"--threshold", "evaluate.threshold", "RULE", "event-rate, fixed, sensitivity or best-f1"},
      {"--risk-limits", "evaluate.risk_limits", "P,Q",
       "At which to replay the advice on the next visit; '' for no such study"},
      {"--training-only", "evaluate.training_only", "",
       "Fit the training patients alone, and forecast the others as predict would"},
      {"--keep-draws", "evaluate.keep_draws", "", "Write each fit's draws to draws/"}};
}

const Registration evaluate_registration(
    {.name = "evaluate",
     .arguments = {"DATA"},
     .summary = "Evaluate forecasts of progression by the bootstrap",
     .example = "nadir evaluate measurements.csv --patients patients.csv --covariates all "
                "--unit g/dL --replicates 6 --out study",
     .flags = {evaluation_flags(), rule_flags(), horizon_flags(), input_flags(), patient_flags(),
               covariate_flags(), curve_flags(), sampler_flags(), long_run_flags(), output_flags()},
     .run = evaluate_forecasts});

Flags calibration_flags() {
  return {{"--simulations", "calibrate.simulations", "N", "Cohorts to simulate for each design"},
          {"--size", "calibrate.size", "N,...", "Patients; several values make a grid of designs"},
          {"--visits", "calibrate.visits", "N,...", "The most visits of a patient; likewise"},
          {"--noise", "calibrate.noise", "X,...", "The prior's scale for the noise; likewise"},
          {"--schedule", "calibrate.schedule", "FILE|NAME",
           "Your own visit times, or regular or irregular"},
          {"--spacing", "calibrate.spacing", "DAYS", "The mean gap of a built-in schedule"},
          {"--fit-config", "calibrate.fit_config", "FILE.toml",
           "Settings that change the fitted model only"}};
}

ExitStatus run_calibration(Invocation invocation) {
  if (std::ranges::count(curve_names(), invocation.model) > 0)
    invocation.settings =
        with_calibration_priors(invocation.settings, curve_named(invocation.model));
  Result result =
      open_result(invocation, {"ranks.csv", "calibration.csv", "estimates.csv", "fits.csv"},
                  resume_choice(invocation.settings));
  ResultCheckpoint checkpoint(result, invocation.settings);
  const Settings& settings = checkpoint.settings();
  std::optional<Dataset> schedule;
  if (const auto file = schedule_file(settings))
    schedule = load_schedule(*file, read_input_options(settings));
  const CalibrateOptions options = read_calibrate_options(settings, invocation.model);
  invocation.context.device = read_device(fitted_settings(settings));
  present(calibrate(schedule, options, checkpoint.attach(invocation.context)), result);
  return checkpoint.finish_result();
}

const Registration calibrate_curve_registration(
    {.name = "calibrate",
     .models = curve_names(),
     .summary = "Check the sampler, and what a design identifies, on cohorts from the prior",
     .example = "nadir calibrate biexponential --simulations 200 --size 25,50 --out calibration",
     .flags = {output_flags(),
               calibration_flags(),
               {{"--simulated-covariates", "calibrate.covariates", "N", "Covariates to simulate"},
                {"--rule", "progression.rule", "NAME", "The progression that ends follow-up"}},
               curve_flags(),
               long_run_flags(),
               sampler_flags(),
               input_flags(),
               patient_flags(),
               covariate_flags()},
     .run = run_calibration});

const Registration calibrate_ou_registration(
    {.name = "calibrate",
     .models = ou_names(),
     .summary = "Check the sampler, and what a design identifies, on cohorts from the prior",
     .example = "nadir calibrate ou --schedule visits.csv --out calibration",
     .flags = {output_flags(),
               calibration_flags(),
               {{"--groups", "calibrate.groups", "N", "Groups of equal size"}},
               long_run_flags(),
               sampler_flags(),
               input_flags(),
               patient_flags()},
     .run = run_calibration});

ExitStatus run_merge(const Invocation& invocation) {
  Result result = open_result(invocation);
  const auto [settings, units] = merge_shards(result, invocation.arguments);
  if (result.run.command == "evaluate") {
    present(conclude_evaluation(read_evaluate_options(settings), recorded_cohort(result.run), units,
                                invocation.context),
            result);
  } else {
    present(conclude_calibration(read_calibration_plan(settings), recorded_designs(result.run),
                                 units, invocation.context),
            result);
  }
  return result.finish();
}

const Registration merge_registration({.name = "merge",
                                       .arguments = {"DIR..."},
                                       .summary = "Join the shards of an evaluate or calibrate run",
                                       .example = "nadir merge shards/* --out study",
                                       .flags = {output_flags()},
                                       .run = run_merge});

}  // namespace
}  // namespace nadir
