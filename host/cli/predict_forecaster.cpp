#include "host/cli/predict_forecaster.hpp"

#include "host/analysis/monitoring/outputs.hpp"
#include "host/cli/monitoring_flags.hpp"
#include "host/cli/open_result.hpp"

namespace nadir {

namespace {

std::filesystem::path forecaster_file_in(const std::filesystem::path& path) {
  return path.extension() == ".json" ? path : path / monitoring::forecaster_file;
}

}  // namespace

bool holds_forecaster(const std::filesystem::path& folder) {
  return std::filesystem::is_regular_file(forecaster_file_in(folder));
}

ExitStatus predict_with_forecaster(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const auto file = forecaster_file_in(invocation.arguments[0]);
  auto saved = monitoring::SavedForecaster::load(file);
  // The folder may hold the forecaster alone, so that file is the input.
  Result result(invocation.command, settings, {"forecasts.csv"});
  result.add_input(file);
  const auto records = monitoring::load_new_records(invocation.arguments[1], settings, saved.step,
                                                    saved.days_per_time, saved.encoding);
  saved.adapt_to(records.cohort, settings);
  write_prediction(records, saved, static_cast<std::size_t>(settings.integer("predict.pages")),
                   result);
  return result.finish();
}

Flags forecaster_flags() {
  Flags flags = record_flags();
  for (const Flag& flag : threshold_flags()) flags.push_back(flag);
  return flags;
}

}  // namespace nadir
