// How good the forecasts for one test set are. Every metric is weighted.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "host/core/statistics.hpp"

namespace nadir {

/// A patient whose outcome is known.
struct ScoredForecast {
  double probability = 0;
  bool event = false;
  double weight = 1;
};

/// Why a metric has no value.
enum class Undefined : std::uint8_t {
  no,
  no_test_patients,
  no_one_at_risk,
  no_one_followed_through,
  no_forecast,
  no_events,
  no_non_events,
  no_training_rate,
  no_positive_forecast,
};

std::string_view undefined_reason(Undefined why);

struct MetricValue {
  double value = undefined;
  Undefined why = Undefined::no;
};

/// `calibration` is `expected`, the mean forecast, less `observed`, the event rate.
inline constexpr std::array<std::string_view, 5> probability_metric_names{
    "auc", "brier", "calibration", "expected", "observed"};
using ProbabilityMetrics = std::array<MetricValue, probability_metric_names.size()>;

inline constexpr std::array<std::string_view, 6> decision_metric_names{
    "accuracy", "f1", "precision", "sensitivity", "specificity", "threshold"};
using DecisionMetrics = std::array<MetricValue, decision_metric_names.size()>;

/// One test set, which must not be empty.
class ScoredSet {
 public:
  explicit ScoredSet(std::vector<ScoredForecast> forecasts);

  ProbabilityMetrics probability_metrics() const;
  /// A forecast at or above the threshold calls progression.
  DecisionMetrics decision_metrics(MetricValue threshold) const;

  /// The highest threshold with at least this sensitivity.
  MetricValue threshold_for_sensitivity(double sensitivity) const;
  /// The highest of those with the best F1.
  MetricValue threshold_for_best_f1() const;

 private:
  /// The weights of the events and non-events at or above a threshold.
  struct Cut {
    double threshold = 0;
    double true_positive = 0;
    double false_positive = 0;
  };

  double f1_of(const Cut& cut) const;

  std::vector<ScoredForecast> forecasts_;
  std::vector<Cut> cuts_;  ///< above every forecast, then at each distinct one, descending
  double events_ = 0;
  double non_events_ = 0;
};

}  // namespace nadir
