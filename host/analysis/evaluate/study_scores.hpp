// The metrics of every replicate, landmark and model, and their summaries over replicates.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/analysis/evaluate/metrics.hpp"
#include "host/analysis/evaluate/replicate_result.hpp"

namespace nadir {

/// A metric and, if it takes a threshold, the rule for that.
struct MetricChoice {
  std::string_view name;
  std::size_t slot = 0;
};

std::vector<MetricChoice> decision_metrics_under(ThresholdRule rule);
/// The metrics of the probabilities, then those.
std::vector<MetricChoice> all_metrics_under(ThresholdRule rule);
MetricChoice metric_named(std::string_view name, ThresholdRule rule);

/// Indices of a model and of the simpler one that it is compared with.
std::vector<std::pair<std::size_t, std::size_t>> model_pairs(const EvaluateOptions& options);

/// Over the replicates in which a metric is defined. An interval needs two.
struct MetricSummary {
  double mean = undefined;
  double lower = undefined;
  double upper = undefined;
  std::size_t replicates = 0;
  std::size_t missing = 0;
  std::string reason;  ///< why, if any is missing
};

/// The forecasts of all landmarks within a range of probabilities.
struct CalibrationBin {
  double from = 0;
  double to = 0;
  double forecasts = 0;  ///< weighted, in an average replicate
  double expected = undefined;
  MetricSummary observed;  ///< its mean is over all replicates' forecasts together
};

/// In an average replicate.
struct TestCounts {
  double at_risk = 0;
  double events = 0;
};

/// Landmarks and models are indices into those of the options.
class StudyScores {
 public:
  /// No landmark means each replicate's mean over the landmarks at which the metric is defined.
  using Landmark = std::optional<std::size_t>;

  explicit StudyScores(const EvaluateOptions& options);

  const EvaluateOptions& options() const { return options_; }
  void add(const ReplicateResult& replicate);
  std::size_t replicates() const { return replicates_; }
  /// `replicate` counts those added, from 0.
  double value(std::size_t replicate, std::size_t landmark, std::size_t model,
               MetricChoice metric) const;

  MetricSummary summary(Landmark landmark, std::size_t model, MetricChoice metric) const;
  /// Of the model's metric less the baseline's, in the same replicate and at the same landmark.
  MetricSummary difference(Landmark landmark, std::size_t model, std::size_t baseline,
                           MetricChoice metric) const;
  std::vector<CalibrationBin> calibration(std::size_t model) const;
  TestCounts counts(std::size_t landmark) const;
  bool few_events(std::size_t landmark) const;

 private:
  /// One metric along the replicates.
  struct Series {
    std::vector<double> values;
    std::vector<Undefined> reasons;
  };

  struct BinSums {
    double weight = 0;
    double expected = 0;
    double events = 0;
  };

  std::size_t place(std::size_t landmark, std::size_t model, std::size_t slot) const;
  std::vector<MetricValue> score(const LandmarkResult& landmark, std::size_t model);
  MetricValue threshold(ThresholdRule rule, const ScoredSet& set, const LandmarkResult& landmark,
                        std::size_t model) const;
  MetricSummary contrast(Landmark landmark, std::size_t model, std::optional<std::size_t> baseline,
                         std::size_t slot) const;
  MetricSummary over_replicates(std::vector<double> values) const;

  EvaluateOptions options_;
  std::size_t replicates_ = 0;
  std::vector<Series> series_;
  std::vector<TestCounts> totals_;
  std::vector<std::vector<BinSums>> bins_;  ///< [model][replicate][bin]
};

}  // namespace nadir
