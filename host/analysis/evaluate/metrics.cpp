#include "host/analysis/evaluate/metrics.hpp"

#include <algorithm>
#include <cmath>

namespace nadir {
namespace {

MetricValue metric_ratio(double part, double whole, Undefined why_not) {
  return whole > 0 ? MetricValue{part / whole} : MetricValue{undefined, why_not};
}

}  // namespace

std::string_view undefined_reason(Undefined why) {
  constexpr std::array reasons{"",
                               "no test patients",
                               "no one at risk",
                               "no one followed through the window",
                               "no forecast from this model",
                               "no events",
                               "no patients without an event",
                               "no event rate in training",
                               "no forecast reached the threshold"};
  return reasons.at(static_cast<std::size_t>(why));
}

ScoredSet::ScoredSet(std::vector<ScoredForecast> forecasts) : forecasts_(std::move(forecasts)) {
  std::stable_sort(forecasts_.begin(), forecasts_.end(), [](const auto& left, const auto& right) {
    return left.probability > right.probability;
  });
  cuts_.push_back({INFINITY});
  for (const auto& [probability, event, weight] : forecasts_) {
    (event ? events_ : non_events_) += weight;
    if (probability != cuts_.back().threshold) cuts_.emplace_back();
    cuts_.back() = {probability, events_, non_events_};
  }
}

ProbabilityMetrics ScoredSet::probability_metrics() const {
  double area = 0;
  for (std::size_t i = 1; i < cuts_.size(); ++i) {
    area += (cuts_[i].false_positive - cuts_[i - 1].false_positive) *
            (cuts_[i].true_positive + cuts_[i - 1].true_positive) / 2;
  }
  double squares = 0;
  double expected = 0;
  for (const auto& [probability, event, weight] : forecasts_) {
    squares += weight * std::pow(probability - (event ? 1 : 0), 2);
    expected += weight * probability;
  }
  const double total = events_ + non_events_;
  return {metric_ratio(std::min(area, events_ * non_events_), events_ * non_events_,
                       events_ > 0 ? Undefined::no_non_events : Undefined::no_events),
          {squares / total},
          {(expected - events_) / total},
          {expected / total},
          {events_ / total}};
}

double ScoredSet::f1_of(const Cut& cut) const {
  return 2 * cut.true_positive / (cut.true_positive + cut.false_positive + events_);
}

DecisionMetrics ScoredSet::decision_metrics(MetricValue threshold) const {
  DecisionMetrics metrics;
  metrics.fill(threshold);
  if (threshold.why != Undefined::no) return metrics;
  const Cut& cut = *std::prev(std::partition_point(
      cuts_.begin(), cuts_.end(), [&](const Cut& at) { return at.threshold >= threshold.value; }));
  const double true_negative = non_events_ - cut.false_positive;
  return {MetricValue{(cut.true_positive + true_negative) / (events_ + non_events_)},
          events_ > 0 ? MetricValue{f1_of(cut)} : MetricValue{undefined, Undefined::no_events},
          metric_ratio(cut.true_positive, cut.true_positive + cut.false_positive,
                       Undefined::no_positive_forecast),
          metric_ratio(cut.true_positive, events_, Undefined::no_events),
          metric_ratio(true_negative, non_events_, Undefined::no_non_events),
          threshold};
}

MetricValue ScoredSet::threshold_for_sensitivity(double sensitivity) const {
  if (events_ == 0) return {undefined, Undefined::no_events};
  const double needed = sensitivity * events_ * (1 - 1e-12);  // 4 of 5 is 80%, however it rounds
  return {std::find_if(cuts_.begin() + 1, cuts_.end(), [&](const Cut& cut) {
            return cut.true_positive >= needed;
          })->threshold};
}

MetricValue ScoredSet::threshold_for_best_f1() const {
  if (events_ == 0) return {undefined, Undefined::no_events};
  return {std::max_element(cuts_.begin(), cuts_.end(), [&](const Cut& left, const Cut& right) {
            return f1_of(left) < f1_of(right);
          })->threshold};
}

}  // namespace nadir
