// `nadir predict` with a saved forecaster: the next two results of new patients.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/monitoring/forecast/forecaster.hpp"

namespace nadir::monitoring {

/// What is empty stays as it was in training.
struct PredictOptions {
  RecordOptions records;
  std::optional<double> threshold;
  std::optional<std::string> threshold_format;
  std::optional<double> level;
};

using NextTwo = std::array<ReportedForecast, horizons>;

struct Prediction {
  Records records;
  SavedForecaster saved;      ///< in the unit of these records, with the threshold and level used
  Standardiser standardiser;  ///< for the formats of these records
  std::vector<NextTwo> forecasts;  ///< from each patient's latest result
  ResultTable table;
  Findings findings;
};

/// Throws InputError for another marker, or a unit that is unstated or cannot be converted.
Prediction predict(SavedForecaster saved, MonitoredDataset data, const PredictOptions& options,
                   const Context& context = {});

/// The same for records that are already in the forecaster's unit and on its grid.
Prediction predict_records(SavedForecaster forecaster, Records records);

}  // namespace nadir::monitoring
