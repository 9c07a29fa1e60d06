// `nadir calibrate`: simulation-based calibration of a model and its sampler.
#include "host/cli/command.hpp"
#include "host/cli/input_flags.hpp"
#include "host/cli/open_result.hpp"
#include "host/options/calibrate_options.hpp"
#include "host/options/input_options.hpp"
#include "host/report/calibrate/calibration_report.hpp"
#include "host/report/long_run/result_checkpoint.hpp"

namespace nadir {
namespace {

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

ExitStatus run_calibration(const Invocation& invocation) {
  Result result = open_result(invocation, calibration_files, resume_choice(invocation.settings));
  ResultCheckpoint checkpoint(result, invocation.settings);
  const Settings& settings = checkpoint.settings();
  std::optional<Dataset> schedule;
  if (const auto file = schedule_file(settings))
    schedule = load_schedule(*file, read_input_options(settings));
  const CalibrateOptions options = read_calibrate_options(settings, invocation.model);
  present(calibrate(schedule, options, checkpoint.attach(invocation.context)), result);
  return checkpoint.finish_result();
}

ExitStatus calibrate_curve(Invocation invocation) {
  invocation.settings = with_calibration_priors(invocation.settings);
  return run_calibration(invocation);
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
     .run = calibrate_curve});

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

}  // namespace
}  // namespace nadir
