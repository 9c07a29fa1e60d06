// `nadir impute`, `forecast` and `simulate cml`, and `predict` with a saved forecaster.
#include "host/cli/command.hpp"
#include "host/cli/predict_forecaster.hpp"
#include "host/io/forecaster_file.hpp"
#include "host/options/common_options.hpp"
#include "host/options/monitoring_options.hpp"
#include "host/report/monitoring/present.hpp"

namespace nadir {
namespace {

Flags record_flags() {
  return {{"--dispensings", "adherence.file", "FILE", "A table of patient, time and days_supply"},
          {"--format-column", "monitoring.format_column", "NAME",
           "The column of report formats, here or in --patients"}};
}

Flags threshold_flags() {
  return {{"--above", "monitoring.threshold", "X", "Give the chance of a result above X"},
          {"--above-format", "monitoring.threshold_format", "NAME", "The report format of X"}};
}

Flags grid_flags() {
  Flags flags = covariate_flags();
  // Summaries of whole lab series would look past a forecast's date.
  std::erase_if(flags, [](const Flag& flag) { return flag.name.starts_with("--lab"); });
  flags.insert(
      flags.end(),
      {{"--step", "monitoring.step", "DAYS", "Between grid times; auto by default"},
       {"--scale", "monitoring.scale", "NAME", "log10, or linear if values can be negative"},
       {"--imputations", "impute.imputations", "N", "Completed data sets"}});
  return flags;
}

std::filesystem::path forecaster_file_in(const std::filesystem::path& path) {
  return path.extension() == ".json" ? path : path / monitoring::forecaster_file;
}

monitoring::MonitoredDataset with_dispensings(Dataset data, const Settings& settings) {
  const TableFile file{settings.text("adherence.file"), settings.text("adherence.sheet")};
  if (file.path.empty()) return {std::move(data)};
  Table dispensings = read_table(file, data.input, "adherence.sheet");
  return {std::move(data), std::move(dispensings)};
}

monitoring::MonitoredDataset load_monitored(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  return with_dispensings(load_dataset(invocation.arguments[0], read_input_options(settings)),
                          settings);
}

ExitStatus run_impute(const Invocation& invocation) {
  const auto options = monitoring::read_options(invocation.settings);
  Result result =
      open_result(invocation, {"imputed.csv", "coefficients.csv", "grid.csv", "masked.csv"});
  present(impute(load_monitored(invocation), options, invocation.context), result);
  return result.finish();
}

ExitStatus run_forecast(const Invocation& invocation) {
  const auto options = monitoring::read_options(invocation.settings);
  Result result = open_result(invocation, {"scores.csv", "scores_by_time.csv", "forecasts.csv",
                                           monitoring::forecaster_file});
  CsvWriter csv(result.file("forecasts.csv"), monitoring::forecast_columns());
  const auto write = [&](const auto& study, const auto& test) {
    write_forecasts(study, test, csv);
  };
  present(forecast(load_monitored(invocation), options, invocation.context, write), result);
  csv.close();
  return result.finish();
}

ExitStatus run_simulate_cml(const Invocation& invocation) {
  const auto scenario = monitoring::read_cml_scenario(invocation.settings);
  Result result =
      open_result(invocation, {"measurements.csv", "patients.csv", "dispensings.csv", "truth.csv"});
  present(scenario, invocation.context, result);
  return result.finish();
}

const Registration impute_registration(
    {.name = "impute",
     .arguments = {"DATA"},
     .summary = "Align irregular results to a grid and impute the gaps",
     .example = "nadir impute cohort/measurements.csv --patients cohort/patients.csv "
                "--covariates age,sex --out completed",
     .flags = {output_flags(),
               patient_flags(),
               grid_flags(),
               record_flags(),
               {{"--method", "impute.method", "NAME", "normal, or pmm: predictive mean matching"},
                {"--sweeps", "impute.sweeps", "N", "Passes over the grid times"}},
               input_flags()},
     .run = run_impute});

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
     .run = run_forecast});

const Registration simulate_cml_registration(
    {.name = "simulate",
     .models = {"cml"},
     .summary = "Simulate a cohort",
     .example = "nadir simulate cml --size 510 --out cohort",
     .flags = {{{"--size", "simulate.cml.size", "N", "Patients"},
                {"--years", "simulate.cml.years", "N", "The longest follow-up"}},
               output_flags()},
     .run = run_simulate_cml});

}  // namespace

bool holds_forecaster(const std::filesystem::path& folder) {
  return std::filesystem::is_regular_file(forecaster_file_in(folder));
}

ExitStatus predict_with_forecaster(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const auto file = forecaster_file_in(invocation.arguments[0]);
  const auto saved = monitoring::load_forecaster(file);
  const auto options = monitoring::read_predict_options(settings, saved.standardiser.scale);
  const std::size_t pages = settings.count("predict.pages");
  // The folder may hold the forecaster alone, so that file is the input.
  Result result(invocation.command, settings, {"forecasts.csv"});
  result.add_input(file);
  auto data = with_dispensings(
      load_new_patients(invocation.arguments[1], read_input_options(settings), saved.days_per_time),
      settings);
  present(predict(saved, std::move(data), options, invocation.context), pages, result);
  return result.finish();
}

Flags forecaster_flags() { return record_flags() + threshold_flags(); }

}  // namespace nadir
