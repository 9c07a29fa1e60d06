// `nadir predict`: forecasts for new patients from a saved fit.
#include "host/cli/command.hpp"
#include "host/cli/predict_forecaster.hpp"
#include "host/io/model_file.hpp"
#include "host/options/common_options.hpp"
#include "host/options/curve_options.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

/// The folder need hold nothing but the model, and the file itself will do as well.
std::filesystem::path model_file_in(const std::filesystem::path& fit) {
  const std::string remedy =
      "; give the folder that `nadir fit` wrote for a curve, or that `nadir forecast` wrote.";
  if (std::filesystem::exists(fit / "run.json") &&
      read_run_record(fit).command.starts_with("fit ou")) {
    throw InputError(fit.string() +
                     " is a fit of an OU model, which has no progression to forecast" + remedy);
  }
  std::filesystem::path file = std::filesystem::is_directory(fit) ? fit / "model.nc" : fit;
  if (std::filesystem::exists(file)) return file;
  throw InputError(file.string() + " does not exist" + remedy);
}

Flags curve_prediction_flags() {
  const Flags forecast{
      {"--landmark", "predict.landmark", "CYCLES",
       "Forecast from here, and not from each patient's last visit"},
      {"--risk-limit", "predict.risk_limit", "P", "The risk allowed before the next visit"},
      {"--labs", "covariates.labs", "FILE", "Lab results, if the fit summarised any"}};
  const Flags length{
      {"--warmup", "sampler.warmup", "N", "Warm-up iterations of each of 16 chains"},
      {"--draws", "sampler.draws", "N", "Draws of each chain; auto runs until converged"}};
  return forecast + device_flags() + length + rule_flags() + horizon_flags();
}

void refuse_given(const Flags& flags, const Settings& settings, const std::string& command) {
  for (const Flag& flag : flags) {
    if (!settings.given(flag.key) || flag.key == "sampler.device") continue;
    settings.refuse(flag.key,
                    "it applies only to a result of `nadir " + command + "`, so leave it out");
  }
}

ExitStatus predict_patients(const Invocation& invocation) {
  if (holds_forecaster(invocation.arguments[0])) {
    refuse_given(curve_prediction_flags(), invocation.settings, "fit");
    return predict_with_forecaster(invocation);
  }
  refuse_given(forecaster_flags(), invocation.settings, "forecast");
  Invocation with_file = invocation;
  with_file.arguments[0] = model_file_in(invocation.arguments[0]).string();
  SavedModel model = read_model_file(with_file.arguments[0]);
  inherit_rule_settings(with_file.settings, model);
  with_file.context.device = read_device(invocation.settings);
  const PredictOptions options = read_predict_options(with_file.settings);
  Result result = open_result(with_file, {"forecasts.csv", "summary.csv"});
  const Dataset data = load_new_patients(
      invocation.arguments[1], read_input_options(invocation.settings), model.days_per_time);
  present(predict(std::move(model), data, options, with_file.context), result);
  return result.finish();
}

const Registration predict_registration(
    {.name = "predict",
     .arguments = {"FIT_DIR", "DATA"},
     .summary = "Forecast new patients from a saved fit or forecaster",
     .example = "nadir predict fit new_patient.csv --unit g/dL --out forecast",
     .flags = {{{"--pages", "predict.pages", "N", "The most patients that get a printable page"}},
               curve_prediction_flags(),
               forecaster_flags(),
               input_flags(),
               patient_flags(),
               output_flags()},
     .run = predict_patients});

}  // namespace
}  // namespace nadir
