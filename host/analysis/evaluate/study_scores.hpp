// The weighted metrics of each replicate, landmark and model, and their summaries over replicates.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/analysis/evaluate/pooled_scores.hpp"
#include "host/analysis/evaluate/replicate.hpp"
#include "host/core/statistics.hpp"

namespace nadir {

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
  no_overlap,
  perfect_comparator,
};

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

  double f1_of(const Cut& cut) const {
    return 2 * cut.true_positive / (cut.true_positive + cut.false_positive + events_);
  }

  std::vector<ScoredForecast> forecasts_;
  std::vector<Cut> cuts_;  ///< above every forecast, then at each distinct one, descending
  double events_ = 0;
  double non_events_ = 0;
};

/// A metric and, if it takes a threshold, the rule for that.
struct MetricChoice {
  std::string_view name;
  std::size_t slot = 0;
};

std::vector<MetricChoice> decision_metrics_under(ThresholdRule rule);
/// The metrics of the probabilities, then those.
std::vector<MetricChoice> all_metrics_under(ThresholdRule rule);
/// One of `probability_metric_names`.
MetricChoice probability_metric(std::string_view name);
MetricChoice slope_metric();

/// 1 less the ratio of a model's Brier score to the comparator's.
struct Skill {
  MetricChoice metric;
  std::size_t comparator = 0;  ///< an index into the models
};

/// Against those of `constant` and `landmark` that the study has.
std::vector<Skill> skills(const EvaluateOptions& options);
/// Those under the study's own threshold, then the calibration slope and the skills.
std::vector<MetricChoice> model_metrics(const EvaluateOptions& options);

/// A model's metric, less any simpler model's in the same replicate and at the same landmark.
struct Contrast {
  std::size_t model = 0;
  std::optional<std::size_t> baseline;
};

/// Each model alone, then each pair.
std::vector<Contrast> contrasts(const EvaluateOptions& options);

/// Over the replicates in which a metric is defined. An interval needs two.
struct MetricSummary {
  double mean = undefined;
  double lower = undefined;
  double upper = undefined;
  std::size_t replicates = 0;
  std::size_t missing = 0;
  std::string reason;  ///< why, if any is missing
};

/// "0.120 (0.050 to 0.190)", as far as there are values.
std::string with_interval(const MetricSummary& summary);

/// The forecasts of all landmarks within a range of probabilities, or near a probability.
struct CalibrationBin {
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
  /// A skill is then of the mean Brier scores, and the slope of all the forecasts together.
  using Landmark = std::optional<std::size_t>;

  explicit StudyScores(const EvaluateOptions& options);

  const EvaluateOptions& options() const { return options_; }
  void add(const ReplicateResult& replicate);
  std::size_t replicates() const { return replicates_; }
  /// Of the replicate that was added last.
  double latest(std::size_t landmark, std::size_t model, MetricChoice metric) const {
    return series_[place(landmark, model, metric.slot)].values.back();
  }

  MetricSummary summary(Landmark landmark, Contrast contrast, MetricChoice metric) const;
  /// Between each two `calibration_edges`.
  /// Of one value from each replicate, which is NaN where it is undefined.
  MetricSummary over_replicates(std::vector<double> values) const;
  std::vector<CalibrationBin> calibration(std::size_t model) const;
  /// Where there are enough forecasts.
  std::vector<CalibrationBin> smooth_calibration(std::size_t model) const;
  /// At each `decision_threshold`. With no model, of acting on every patient.
  std::vector<MetricSummary> net_benefit(std::optional<std::size_t> model) const;
  /// "95% percentile intervals over 100 replicates", ...
  std::string describe_intervals() const;
  TestCounts counts(std::size_t landmark) const {
    const auto count = static_cast<double>(replicates_);
    return {totals_[landmark].at_risk / count, totals_[landmark].events / count};
  }
  bool few_events(std::size_t landmark) const {
    return counts(landmark).events < options_.few_events;
  }

 private:
  /// One metric along the replicates.
  struct Series {
    std::vector<double> values;
    std::vector<Undefined> reasons;
  };

  using SumsOf = std::vector<PooledScores::Sums> PooledScores::*;

  std::size_t place(std::size_t landmark, std::size_t model, std::size_t slot) const;
  std::vector<MetricValue> score(const LandmarkResult& landmark, std::size_t model,
                                 std::vector<ScoredForecast>& pooled) const;
  void add_skills(std::size_t landmark);
  /// One replicate's value for `summary` with no landmark.
  double over_landmarks(std::size_t replicate, Contrast contrast, MetricChoice metric) const;
  CalibrationBin pooled_bin(std::size_t model, SumsOf sums, std::size_t bin, double least) const;
  MetricValue threshold(ThresholdRule rule, const ScoredSet& set, const LandmarkResult& landmark,
                        std::size_t model) const;

  EvaluateOptions options_;
  std::size_t replicates_ = 0;
  std::vector<Series> series_;
  std::vector<TestCounts> totals_;
  /// [model][replicate], and last for a forecast of 1 for everyone.
  std::vector<std::vector<PooledScores>> pooled_;
};

}  // namespace nadir
