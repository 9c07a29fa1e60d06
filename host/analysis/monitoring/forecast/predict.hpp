// `nadir predict` with a saved forecaster: the next two results of new patients.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>
#include "host/analysis/monitoring/forecast/study.hpp"

namespace nadir::monitoring {

/// What is empty stays as it was in training.
struct PredictOptions {
  RecordOptions records;
  std::optional<double> threshold;
  std::optional<std::string> threshold_format;
  std::optional<double> level;
  std::size_t pages = 0;  ///< the most patients that get a printable page
};

using NextTwo = std::array<ReportedForecast, horizons>;

struct Prediction {
  Records records;
  SavedForecaster saved;  ///< in the unit of these records, with the threshold and level used
  std::size_t pages = 0;
  Standardiser standardiser;       ///< for the formats of these records
  std::vector<NextTwo> forecasts;  ///< from each patient's latest result
  ResultTable table;
  Findings findings;
};

/// Throws InputError for another marker, or a unit that is unstated or cannot be converted.
Prediction predict(SavedForecaster saved, const MonitoredDataset& data,
                   const PredictOptions& options, const Context& context = {});

/// The same for records that are already in the forecaster's unit and on its grid.
Prediction predict_records(SavedForecaster saved, Records records);

}  // namespace nadir::monitoring
