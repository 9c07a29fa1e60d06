// `nadir forecast`: forecasters scored on test patients, and the best one trained on everyone.
#pragma once

#include <optional>

#include "host/analysis/findings.hpp"
#include "host/analysis/monitoring/forecast/saved_forecaster.hpp"

namespace nadir::monitoring {

struct ForecastStudy {
  Records records;
  Options options;
  Standardiser standardiser;  ///< of the whole cohort
  StudyResult tested;
  ResultTable scores;
  ResultTable scores_by_time;
  std::optional<ResultTable> comparison;  ///< of the two orders, if asked for
  bool threshold_parts = false;           ///< whether at least 1% of the results lie on each side
  SavedForecaster saved;
  Findings findings;  ///< intervals that clearly cover too little are shortfalls
};

ForecastStudy forecast(const MonitoredDataset& data, const Options& options,
                       const Context& context = {});

}  // namespace nadir::monitoring
