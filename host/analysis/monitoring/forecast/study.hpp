// `nadir forecast`: every model and input set scored on folds of patients, and the best one saved.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/analysis/monitoring/forecast/forecaster.hpp"
#include "host/analysis/monitoring/impute/pooling.hpp"

namespace nadir::monitoring {

/// What is being forecast, and how.
struct Task {
  Model model;
  InputSet inputs;
  std::size_t horizon;  ///< 0 is one step ahead

  bool operator==(const Task&) const = default;
};

/// A pooled forecast in the unit of the patient's latest report.
struct ReportedForecast {
  Origin origin;
  Forecast in_units;

  ReportedForecast(const Prepared& data, Origin origin, const Forecast& forecast);
};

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

/// One task's forecasts of one fold's test patients.
struct TestForecasts {
  std::size_t fold;
  Task task;
  std::vector<ReportedForecast> forecasts;
};

struct StudyResult {
  std::size_t folds = 0;
  std::vector<Score> scores;         ///< by model, then input set, then horizon
  std::vector<TestForecasts> tests;  ///< by fold, then input set, model and horizon
};

/// Each fold's test patients. They depend on the seed and the count of patients alone.
std::vector<Patients> test_folds(std::size_t patients, const Options& options);

StudyResult run_study(
    const Records& records, const Options& options, const Context& context = {},
    const std::function<void()>& on_fold_done = [] {});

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
