// Forecasters: a member for each imputation, and the errors that turn their forecasts into one.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/monitoring/impute/pooling.hpp"
#include "host/analysis/monitoring/learners/inputs.hpp"

namespace nadir::monitoring {

/// `fold` tells the random numbers of one training set from another's.
Prepared prepare(const Records& records, const Patients& training, const Options& options,
                 std::uint32_t fold, const Context& context);

/// Completes `data` from the past, once for each of its imputers.
void fill_from_past(Prepared& data, std::uint64_t seed);

/// The models of one completed data set.
struct Member {
  LinearStart start;
  std::optional<Trees> trees;
  std::optional<Network> network;
};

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
};

struct TaskForecasts {
  std::size_t fold;  ///< that tested these patients, if any did
  Task task;
  std::vector<ReportedForecast> forecasts;
};

/// Sees each forecast on the standardised scale: every member's, and the pooled one.
using Scorer = std::function<void(const Task&, Origin, std::span<const double>, const Forecast&)>;

struct Forecaster {
  InputSet inputs = InputSet::full;
  FeatureOptions input_options;
  std::vector<Model> models;
  std::vector<Member> members;
  std::vector<std::array<ResidualQuantiles, horizons>> errors;  ///< for each of `models`

  /// By model, then horizon.
  std::vector<TaskForecasts> forecast(const Prepared& data, std::span<const Origin> origins,
                                      const Question& question, const Scorer& score = {}) const;
};

/// One for each of the options' input sets; all their members are trained in parallel. Each member
/// holds out a different group of the training patients, to stop early and to measure its errors.
std::vector<Forecaster> train(const Prepared& data, const Patients& training,
                              const Options& options, std::uint32_t fold, const Context& context);

/// Trained on a whole cohort, for new patients. It holds no patient's rows.
struct SavedForecaster {
  std::string marker;
  std::string unit;
  double step = 0;
  double days_per_time = 1;  ///< the unit in which the training file gave its times
  std::size_t patients = 0;  ///< that it learned from
  bool uses_adherence = false;
  std::uint64_t seed = 0;
  double level = 0;
  double threshold = 0;
  std::string threshold_format;
  Standardiser standardiser;
  Encoding encoding;
  std::vector<PastImputer> imputers;
  Forecaster forecaster;  ///< of one model

  /// On the first of the options' input sets, and always filling from the past, since a new
  /// patient has nothing else.
  static SavedForecaster learn(const Records& records, Options options, Model model,
                               const Context& context = {});

  /// "0.1%", or "5 g/L".
  std::string threshold_text() const;
};

}  // namespace nadir::monitoring
