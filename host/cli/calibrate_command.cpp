// `nadir calibrate`: simulation-based calibration of a model and its sampler.
#include "host/analysis/calibrate/calibrate.hpp"
#include "host/analysis/calibrate/curve_experiment.hpp"
#include "host/analysis/calibrate/ou_experiment.hpp"
#include "host/cli/command.hpp"
#include "host/cli/input_flags.hpp"
#include "host/cli/open_result.hpp"
#include "host/data/encoding.hpp"
#include "host/data/load_cohort.hpp"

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

std::optional<Cohort> load_calibration_schedule(const Settings& settings) {
  if (const std::optional<std::string> file = schedule_file(settings)) {
    return load_schedule(*file, settings);
  }
  for (const char* key : {"patients.file", "covariates.use", "covariates.labs"}) {
    if (settings.text(key).empty()) continue;
    settings.refuse(key,
                    "add --schedule FILE with those patients' visits, or use "
                    "--simulated-covariates N or --groups N");
  }
  return std::nullopt;
}

Design schedule_covariates(Result& result, const Cohort& schedule, const Settings& settings) {
  const Covariates covariates(schedule, settings);
  if (covariates.empty()) return {};
  result.add_sources(covariates.sources());
  result.leave_out(covariates.left_out());
  const CovariateValues values = covariates.at();
  Design design = Encoding::learn(values).apply(values);
  ResultTable columns{{"column"}};
  for (const std::string& column : design.columns) columns.rows.push_back({column});
  result.record_table("covariates", std::move(columns));
  return design;
}

ExitStatus calibrate_curve(Invocation invocation) {
  const Settings& settings = invocation.settings = with_calibration_priors(invocation.settings);
  Result result = open_result(invocation, calibration_files, resume_choice(settings));
  std::optional<Cohort> schedule = load_calibration_schedule(settings);
  Design covariates;
  if (schedule) {
    prepare_curve_schedule(*schedule, settings);
    result.add_cohort(*schedule);
    covariates = schedule_covariates(result, *schedule, settings);
  }
  std::vector<Experiment> experiments;
  for (const TrialDesign& design : read_designs(settings, curve_design_defaults, schedule)) {
    experiments.push_back(curve_experiment(curve_named(invocation.model), design, covariates,
                                           settings, fitted_settings(settings)));
  }
  return run_calibration(result, settings, experiments);
}

ExitStatus calibrate_ou(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Result result = open_result(invocation, calibration_files, resume_choice(settings));
  std::optional<Cohort> schedule = load_calibration_schedule(settings);
  const Grouping grouping =
      schedule ? prepare_ou_schedule(*schedule, settings) : simulated_grouping(settings);
  if (schedule) result.add_cohort(*schedule);
  std::vector<Experiment> experiments;
  for (const TrialDesign& design : read_designs(settings, ou_design_defaults, schedule)) {
    experiments.push_back(ou_experiment(ou_kind_named(invocation.model), design, grouping, settings,
                                        fitted_settings(settings)));
  }
  return run_calibration(result, settings, experiments);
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
     .run = calibrate_ou});

}  // namespace
}  // namespace nadir
