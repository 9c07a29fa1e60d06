// `nadir forecast`: train and score forecasters of the next two results, and save one.
#include "host/analysis/monitoring/outputs.hpp"
#include "host/cli/input_flags.hpp"
#include "host/cli/monitoring_flags.hpp"
#include "host/cli/open_result.hpp"

namespace nadir {
namespace {

ExitStatus forecast_records(const Invocation& invocation) {
  Result result = open_result(invocation, {"scores.csv", "scores_by_time.csv", "forecasts.csv",
                                           monitoring::forecaster_file});
  write_study(monitoring::load_records(invocation.arguments[0], invocation.settings),
              invocation.settings, result);
  return result.finish();
}

const Registration forecast_registration(
    {.name = "forecast",
     .arguments = {"DATA"},
     .summary = "Train and score forecasters of the next two results, and save one",
     .example = "nadir forecast cohort/measurements.csv --patients cohort/patients.csv "
                "--covariates age --dispensings cohort/dispensings.csv --out study",
     .flags = {output_flags(),
               patient_flags(),
               grid_flags(),
               record_flags(),
               threshold_flags(),
               {{"--models", "forecast.models", "A,B", "xgboost, rnn"},
                {"--inputs", "forecast.inputs", "A,B,...", "full, skip-previous, skip-latest"},
                {"--folds", "forecast.folds", "N", "Folds by patient; 1 makes a single split"},
                {"--compare", "forecast.compare", "",
                 "Run the default and the published order, and show both errors"}},
               input_flags()},
     .run = forecast_records});

}  // namespace
}  // namespace nadir
