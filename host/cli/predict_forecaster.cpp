#include "host/cli/predict_forecaster.hpp"

#include "host/analysis/monitoring/outputs.hpp"
#include "host/cli/monitoring_flags.hpp"
#include "host/cli/open_result.hpp"

namespace nadir {

bool holds_forecaster(const std::filesystem::path& folder) {
  return std::filesystem::is_regular_file(folder / monitoring::forecaster_file);
}

ExitStatus predict_with_forecaster(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const auto file = std::filesystem::path(invocation.arguments[0]) / monitoring::forecaster_file;
  auto saved = monitoring::SavedForecaster::load(file);
  // The folder may hold the forecaster alone, so that file is the input.
  Result result(invocation.command, settings, {"forecasts.csv"});
  result.add_input(file);
  const auto records = monitoring::load_new_records(invocation.arguments[1], settings, saved.unit,
                                                    saved.step, saved.encoding);
  saved.take_given(settings);
  write_prediction(records, saved, result);
  return result.finish();
}

Flags forecaster_flags() {
  Flags flags = record_flags();
  for (const Flag& flag : threshold_flags()) flags.push_back(flag);
  return flags;
}

}  // namespace nadir
