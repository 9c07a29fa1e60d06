// `nadir forecast`: every model and input set scored on folds of patients, and the best one saved.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "host/analysis/monitoring/forecast/forecaster.hpp"

namespace nadir::monitoring {

/// Sums over the forecasts that have one kind of target.
struct Tally {
  std::vector<ClusteredMean> squared_errors;  ///< for each imputation
  ClusteredMean pooled_squared_error;         ///< of the mean forecast
  ClusteredMean covered;
  ClusteredMean width;
  ClusteredMean brier;
};

struct Score {
  Task task;
  Tally scored;
  Tally undetected;                                 ///< if these targets are scored apart
  std::vector<std::vector<ClusteredMean>> by_slot;  ///< `scored` squared errors, by target's slot
};

struct StudyResult {
  std::size_t folds = 0;
  std::vector<Score> scores;         ///< by model, then input set, then horizon
  std::vector<TaskForecasts> tests;  ///< by fold, then input set, model and horizon
};

/// Each fold's test patients. They depend on the seed and the count of patients alone.
std::vector<Patients> test_folds(std::size_t patients, const Options& options);

/// `on_fold` sees each fold's forecasts, and may take out those that need not be kept.
StudyResult run_study(const Records& records, const Options& options, const Context& context = {},
                      const std::function<void(std::vector<TaskForecasts>&)>& on_fold = {});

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

/// Sees the study while it has only its records, options and standardiser.
using ForecastSink = std::function<void(const ForecastStudy&, const TaskForecasts&)>;

/// With a sink, the forecasts go there, and only the first fold's one-step forecasts are kept.
ForecastStudy forecast(MonitoredDataset data, const Options& options, const Context& context = {},
                       const ForecastSink& sink = {});

}  // namespace nadir::monitoring
