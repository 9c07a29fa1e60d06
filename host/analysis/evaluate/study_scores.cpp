#include "host/analysis/evaluate/study_scores.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace nadir {
namespace {

MetricValue metric_ratio(double part, double whole, Undefined why_not) {
  return whole > 0 ? MetricValue{part / whole} : MetricValue{undefined, why_not};
}

constexpr std::size_t metric_slots =
    probability_metric_names.size() + threshold_rule_names.size() * decision_metric_names.size();

/// In the order of Undefined.
constexpr std::array undefined_reasons{"",
                                       "no test patients",
                                       "no one at risk",
                                       "no one followed through the window",
                                       "no forecast from this model",
                                       "no events",
                                       "no patients without an event",
                                       "no event rate in training",
                                       "no forecast reached the threshold"};

/// Most forecasts are low, so the low bins are narrow.
constexpr std::array calibration_edges{0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 1.0};
constexpr std::size_t calibration_bins = calibration_edges.size() - 1;

std::size_t calibration_bin(double probability) {
  const auto* inner = calibration_edges.begin() + 1;
  return std::upper_bound(inner, calibration_edges.end() - 1, probability) - inner;
}

/// Fills `scored`, or says why the set cannot be scored.
Undefined gather_scored(const LandmarkResult& landmark, const std::vector<double>& probabilities,
                        std::vector<ScoredForecast>& scored) {
  if (landmark.outcomes.empty()) return Undefined::no_test_patients;
  if (std::ranges::none_of(landmark.outcomes, &WindowOutcome::at_risk))
    return Undefined::no_one_at_risk;
  for (std::size_t i = 0; i < landmark.outcomes.size(); ++i) {
    const WindowOutcome& outcome = landmark.outcomes[i];
    if (std::isnan(outcome.weight)) return Undefined::no_one_followed_through;
    if (!outcome.known()) continue;
    if (std::isnan(probabilities[i])) return Undefined::no_forecast;
    scored.push_back({probabilities[i], outcome.status == WindowStatus::event, outcome.weight});
  }
  return scored.empty() ? Undefined::no_one_followed_through : Undefined::no;
}

}  // namespace

ScoredSet::ScoredSet(std::vector<ScoredForecast> forecasts) : forecasts_(std::move(forecasts)) {
  std::ranges::stable_sort(forecasts_, std::greater(), &ScoredForecast::probability);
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

DecisionMetrics ScoredSet::decision_metrics(MetricValue threshold) const {
  DecisionMetrics metrics;
  metrics.fill(threshold);
  if (threshold.why != Undefined::no) return metrics;
  const Cut& cut =
      *std::prev(std::ranges::upper_bound(cuts_, threshold.value, std::greater(), &Cut::threshold));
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
  return {std::ranges::lower_bound(cuts_.begin() + 1, cuts_.end(), needed, {}, &Cut::true_positive)
              ->threshold};
}

MetricValue ScoredSet::threshold_for_best_f1() const {
  if (events_ == 0) return {undefined, Undefined::no_events};
  return {std::ranges::max(cuts_, {}, [&](const Cut& cut) { return f1_of(cut); }).threshold};
}

std::vector<MetricChoice> decision_metrics_under(ThresholdRule rule) {
  std::size_t slot = probability_metric_names.size() +
                     static_cast<std::size_t>(rule) * decision_metric_names.size();
  std::vector<MetricChoice> metrics;
  for (const std::string_view name : decision_metric_names) metrics.push_back({name, slot++});
  return metrics;
}

std::vector<MetricChoice> all_metrics_under(ThresholdRule rule) {
  std::vector<MetricChoice> metrics;
  for (const auto name : probability_metric_names) metrics.push_back({name, metrics.size()});
  for (const MetricChoice metric : decision_metrics_under(rule)) metrics.push_back(metric);
  return metrics;
}

MetricChoice probability_metric(std::string_view name) {
  const auto& names = probability_metric_names;
  return {name, static_cast<std::size_t>(std::ranges::find(names, name) - names.begin())};
}

std::vector<Contrast> contrasts(const EvaluateOptions& options) {
  std::vector<Contrast> all;
  for (std::size_t model = 0; model < options.models.size(); ++model) all.push_back({model});
  for (std::size_t model = 1; model < options.models.size(); ++model) {
    for (std::size_t baseline = 0; baseline < model; ++baseline) all.push_back({model, baseline});
  }
  return all;
}

StudyScores::StudyScores(const EvaluateOptions& options)
    : options_(options),
      series_(options.landmarks.size() * options.models.size() * metric_slots),
      totals_(options.landmarks.size()),
      bins_(options.models.size()) {}

std::size_t StudyScores::place(std::size_t landmark, std::size_t model, std::size_t slot) const {
  return (landmark * options_.models.size() + model) * metric_slots + slot;
}

MetricValue StudyScores::threshold(ThresholdRule rule, const ScoredSet& set,
                                   const LandmarkResult& landmark, std::size_t model) const {
  if (rule == ThresholdRule::sensitivity)
    return set.threshold_for_sensitivity(options_.sensitivity);
  if (rule == ThresholdRule::best_f1) return set.threshold_for_best_f1();
  if (rule == ThresholdRule::fixed) {
    return {options_.models[model] == StudyModel::linear ? options_.fixed_linear_threshold
                                                         : options_.fixed_threshold};
  }
  return {landmark.training_rate,
          std::isnan(landmark.training_rate) ? Undefined::no_training_rate : Undefined::no};
}

/// One value for each slot. Also adds the forecasts to the calibration bins.
std::vector<MetricValue> StudyScores::score(const LandmarkResult& landmark, std::size_t model) {
  std::vector<ScoredForecast> scored;
  const Undefined why = gather_scored(landmark, landmark.models[model].probability, scored);
  if (why != Undefined::no) return {metric_slots, MetricValue{undefined, why}};
  for (const auto& [probability, event, weight] : scored) {
    BinSums& bin = bins_[model][replicates_ * calibration_bins + calibration_bin(probability)];
    bin.weight += weight;
    bin.expected += weight * probability;
    bin.events += event ? weight : 0;
  }
  const ScoredSet set(std::move(scored));
  const ProbabilityMetrics of_probabilities = set.probability_metrics();
  std::vector<MetricValue> values(of_probabilities.begin(), of_probabilities.end());
  for (std::size_t rule = 0; rule < threshold_rule_names.size(); ++rule) {
    const DecisionMetrics of_decisions =
        set.decision_metrics(threshold(static_cast<ThresholdRule>(rule), set, landmark, model));
    values.insert(values.end(), of_decisions.begin(), of_decisions.end());
  }
  return values;
}

void StudyScores::add(const ReplicateResult& replicate) {
  for (std::vector<BinSums>& bins : bins_) bins.resize(bins.size() + calibration_bins);
  for (std::size_t l = 0; l < replicate.landmarks.size(); ++l) {
    for (const WindowOutcome& outcome : replicate.landmarks[l].outcomes) {
      totals_[l].at_risk += outcome.at_risk() ? 1 : 0;
      totals_[l].events += outcome.status == WindowStatus::event ? 1 : 0;
    }
    for (std::size_t model = 0; model < options_.models.size(); ++model) {
      const std::vector<MetricValue> values = score(replicate.landmarks[l], model);
      for (std::size_t slot = 0; slot < metric_slots; ++slot) {
        Series& series = series_[place(l, model, slot)];
        series.values.push_back(values[slot].value);
        series.reasons.push_back(values[slot].why);
      }
    }
  }
  ++replicates_;
}

MetricSummary StudyScores::over_replicates(std::vector<double> values) const {
  MetricSummary summary;
  summary.missing = std::erase_if(values, [](double value) { return std::isnan(value); });
  summary.replicates = values.size();
  summary.mean = mean(values);
  if (values.size() < 2) return summary;
  const Interval interval = central_interval(values, options_.interval);
  summary.lower = interval.lower;
  summary.upper = interval.upper;
  return summary;
}

MetricSummary StudyScores::summary(Landmark landmark, Contrast contrast,
                                   MetricChoice metric) const {
  const auto [model, baseline] = contrast;
  const std::size_t first = landmark.value_or(0);
  const std::size_t end = landmark ? first + 1 : options_.landmarks.size();
  std::vector<double> values;
  std::set<Undefined> reasons;
  for (std::size_t replicate = 0; replicate < replicates_; ++replicate) {
    const auto value_of = [&](std::size_t at, std::size_t of) {
      const Series& series = series_[place(at, of, metric.slot)];
      if (series.reasons[replicate] != Undefined::no) reasons.insert(series.reasons[replicate]);
      return series.values[replicate];
    };
    std::vector<double> defined;
    for (std::size_t l = first; l < end; ++l) {
      const double value = value_of(l, model) - (baseline ? value_of(l, *baseline) : 0);
      if (!std::isnan(value)) defined.push_back(value);
    }
    values.push_back(mean(defined));
  }
  MetricSummary summary = over_replicates(std::move(values));
  if (summary.missing == 0) return summary;
  for (const Undefined why : reasons) {
    if (!summary.reason.empty()) summary.reason += "; ";
    summary.reason += undefined_reasons.at(static_cast<std::size_t>(why));
  }
  return summary;
}

std::vector<CalibrationBin> StudyScores::calibration(std::size_t model) const {
  std::vector<CalibrationBin> bins;
  for (std::size_t bin = 0; bin < calibration_bins; ++bin) {
    BinSums total;
    std::vector<double> rates;
    for (std::size_t replicate = 0; replicate < replicates_; ++replicate) {
      const BinSums& sums = bins_[model][replicate * calibration_bins + bin];
      total = {total.weight + sums.weight, total.expected + sums.expected,
               total.events + sums.events};
      rates.push_back(sums.events / sums.weight);
    }
    MetricSummary observed = over_replicates(std::move(rates));
    observed.mean = total.events / total.weight;
    if (observed.missing > 0) observed.reason = "no forecast in this range";
    bins.push_back({calibration_edges[bin], calibration_edges[bin + 1],
                    total.weight / static_cast<double>(replicates_), total.expected / total.weight,
                    observed});
  }
  return bins;
}

}  // namespace nadir
