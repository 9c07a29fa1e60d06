#include "host/analysis/evaluate/study_scores.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace nadir {
namespace {

MetricValue metric_ratio(double part, double whole, Undefined why_not) {
  return whole > 0 ? MetricValue{part / whole} : MetricValue{undefined, why_not};
}

constexpr std::size_t slope_slot =
    probability_metric_names.size() + threshold_rule_names.size() * decision_metric_names.size();
constexpr std::array skill_comparators{std::pair{StudyModel::constant, "skill_constant"},
                                       std::pair{StudyModel::landmark, "skill_landmark"}};
constexpr std::size_t metric_slots = slope_slot + 1 + skill_comparators.size();

/// In the order of Undefined.
constexpr std::array undefined_reasons{"",
                                       "no test patients",
                                       "no one at risk",
                                       "no one followed through the window",
                                       "no forecast from this model",
                                       "no events",
                                       "no patients without an event",
                                       "no event rate in training",
                                       "no forecast reached the threshold",
                                       "forecasts of events and non-events do not overlap",
                                       "the comparator made no error"};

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

MetricChoice slope_metric() { return {"calibration_slope", slope_slot}; }

std::vector<Skill> skills(const EvaluateOptions& options) {
  std::vector<Skill> all;
  for (std::size_t slot = slope_slot; const auto& [model, name] : skill_comparators) {
    ++slot;
    if (const auto comparator = options.index_of(model)) all.push_back({{name, slot}, *comparator});
  }
  return all;
}

std::vector<MetricChoice> model_metrics(const EvaluateOptions& options) {
  std::vector<MetricChoice> metrics = all_metrics_under(options.threshold);
  metrics.push_back(slope_metric());
  for (const Skill& skill : skills(options)) metrics.push_back(skill.metric);
  return metrics;
}

std::string with_interval(const MetricSummary& summary) {
  if (std::isnan(summary.mean)) return "NA";
  if (std::isnan(summary.lower)) return fmt::format("{:.3f}", summary.mean);
  return fmt::format("{:.3f} ({:.3f} to {:.3f})", summary.mean, summary.lower, summary.upper);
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
      pooled_(options.models.size() + 1) {}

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

/// One value for each slot, those of the skills to be filled in. Adds the forecasts to `pooled`.
std::vector<MetricValue> StudyScores::score(const LandmarkResult& landmark, std::size_t model,
                                            std::vector<ScoredForecast>& pooled) const {
  std::vector<ScoredForecast> scored;
  const Undefined why = gather_scored(landmark, landmark.models[model].probability, scored);
  if (why != Undefined::no) return {metric_slots, MetricValue{undefined, why}};
  pooled.insert(pooled.end(), scored.begin(), scored.end());
  MetricValue slope{calibration_slope(scored)};
  const ScoredSet set(std::move(scored));
  const ProbabilityMetrics of_probabilities = set.probability_metrics();
  std::vector<MetricValue> values(of_probabilities.begin(), of_probabilities.end());
  for (std::size_t rule = 0; rule < threshold_rule_names.size(); ++rule) {
    const DecisionMetrics of_decisions =
        set.decision_metrics(threshold(static_cast<ThresholdRule>(rule), set, landmark, model));
    values.insert(values.end(), of_decisions.begin(), of_decisions.end());
  }
  const Undefined why_no_auc = values[probability_metric("auc").slot].why;
  if (std::isnan(slope.value))
    slope.why = why_no_auc == Undefined::no ? Undefined::no_overlap : why_no_auc;
  values.push_back(slope);
  values.resize(metric_slots);
  return values;
}

void StudyScores::add_skills(std::size_t landmark) {
  const auto brier = [&](std::size_t model) {
    const Series& series = series_[place(landmark, model, probability_metric("brier").slot)];
    return MetricValue{series.values.back(), series.reasons.back()};
  };
  for (const auto& [metric, comparator] : skills(options_)) {
    const MetricValue theirs = brier(comparator);
    for (std::size_t model = 0; model < options_.models.size(); ++model) {
      MetricValue ratio = brier(model);
      if (ratio.why == Undefined::no) {
        ratio = theirs.why != Undefined::no
                    ? theirs
                    : metric_ratio(ratio.value, theirs.value, Undefined::perfect_comparator);
      }
      Series& series = series_[place(landmark, model, metric.slot)];
      series.values.back() = 1 - ratio.value;
      series.reasons.back() = ratio.why;
    }
  }
}

void StudyScores::add(const ReplicateResult& replicate) {
  std::vector<std::vector<ScoredForecast>> pooled(pooled_.size());
  for (std::size_t l = 0; l < replicate.landmarks.size(); ++l) {
    for (const WindowOutcome& outcome : replicate.landmarks[l].outcomes) {
      totals_[l].at_risk += outcome.at_risk() ? 1 : 0;
      totals_[l].events += outcome.status == WindowStatus::event ? 1 : 0;
    }
    for (std::size_t model = 0; model < options_.models.size(); ++model) {
      const std::vector<MetricValue> values = score(replicate.landmarks[l], model, pooled[model]);
      for (std::size_t slot = 0; slot < metric_slots; ++slot) {
        Series& series = series_[place(l, model, slot)];
        series.values.push_back(values[slot].value);
        series.reasons.push_back(values[slot].why);
      }
    }
    add_skills(l);
    std::vector<ScoredForecast> everyone;
    const std::vector<double> certain(replicate.test_patients.size(), 1);
    if (gather_scored(replicate.landmarks[l], certain, everyone) == Undefined::no)
      pooled.back().insert(pooled.back().end(), everyone.begin(), everyone.end());
  }
  for (std::size_t model = 0; model < pooled.size(); ++model)
    pooled_[model].emplace_back(pooled[model]);
  ++replicates_;
}

MetricSummary StudyScores::over_replicates(std::vector<double> values) const {
  MetricSummary summary;
  summary.missing = std::erase_if(values, [](double value) { return std::isnan(value); });
  summary.replicates = values.size();
  summary.mean = mean(values);
  if (values.size() < 2) return summary;
  if (values.size() < options_.percentiles_from && options_.interval < 1) {
    const auto count = static_cast<double>(values.size());
    const double reach = student_t_quantile((1 + options_.interval) / 2, count - 1) *
                         standard_deviation(values) * std::sqrt(1 + 1 / count);
    summary.lower = summary.mean - reach;
    summary.upper = summary.mean + reach;
    return summary;
  }
  const Interval interval = central_interval(values, options_.interval);
  summary.lower = interval.lower;
  summary.upper = interval.upper;
  return summary;
}

std::string StudyScores::describe_intervals() const {
  if (replicates_ < 2) return "no intervals, as there is one replicate";
  const bool student = replicates_ < options_.percentiles_from && options_.interval < 1;
  return fmt::format("{:g}% {} intervals over {}", 100 * options_.interval,
                     student ? "Student's prediction" : "percentile",
                     counted(replicates_, "replicate"));
}

double StudyScores::over_landmarks(std::size_t replicate, Contrast contrast,
                                   MetricChoice metric) const {
  const auto [model, baseline] = contrast;
  if (metric.slot == slope_slot)
    return pooled_[model][replicate].slope - (baseline ? pooled_[*baseline][replicate].slope : 0);
  std::optional<std::size_t> comparator;
  if (metric.slot > slope_slot)
    comparator = options_.index_of(skill_comparators.at(metric.slot - slope_slot - 1).first);
  const std::size_t slot = comparator ? probability_metric("brier").slot : metric.slot;
  double sum = 0;
  double divisor = 0;  // the number of landmarks, or the comparator's sum
  for (std::size_t l = 0; l < options_.landmarks.size(); ++l) {
    const auto value_of = [&](std::size_t of) {
      return series_[place(l, of, slot)].values[replicate];
    };
    const double value = value_of(model) - (baseline ? value_of(*baseline) : 0);
    const double share = comparator ? value_of(*comparator) : 1;
    if (std::isnan(value) || std::isnan(share)) continue;
    sum += value;
    divisor += share;
  }
  if (divisor == 0) return undefined;
  return comparator ? (baseline ? 0 : 1) - sum / divisor : sum / divisor;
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
    double value = undefined;
    for (std::size_t l = first; l < end; ++l)
      value = value_of(l, model) - (baseline ? value_of(l, *baseline) : 0);
    values.push_back(landmark ? value : over_landmarks(replicate, contrast, metric));
  }
  MetricSummary summary = over_replicates(std::move(values));
  if (summary.missing == 0) return summary;
  for (const Undefined why : reasons) {
    if (!summary.reason.empty()) summary.reason += "; ";
    summary.reason += undefined_reasons.at(static_cast<std::size_t>(why));
  }
  return summary;
}

/// A replicate's rate counts towards the interval if it has more than `least` forecasts there.
CalibrationBin StudyScores::pooled_bin(std::size_t model, SumsOf sums, std::size_t bin,
                                       double least) const {
  PooledScores::Sums total;
  std::vector<double> rates;
  for (const PooledScores& replicate : pooled_[model]) {
    const auto [weight, expected, events] = (replicate.*sums)[bin];
    total = {total.weight + weight, total.expected + expected, total.events + events};
    rates.push_back(weight > least ? events / weight : undefined);
  }
  MetricSummary observed = over_replicates(std::move(rates));
  observed.mean = total.events / total.weight;
  if (observed.missing > 0) observed.reason = "no forecast in this range";
  return {total.weight / static_cast<double>(replicates_), total.expected / total.weight, observed};
}

std::vector<CalibrationBin> StudyScores::calibration(std::size_t model) const {
  std::vector<CalibrationBin> bins;
  for (std::size_t bin = 0; bin + 1 < calibration_edges.size(); ++bin)
    bins.push_back(pooled_bin(model, &PooledScores::bins, bin, 0));
  return bins;
}

std::vector<CalibrationBin> StudyScores::smooth_calibration(std::size_t model) const {
  constexpr double fewest_forecasts = 5;  // in an average replicate
  std::vector<CalibrationBin> points;
  for (std::size_t k = 0; replicates_ > 0 && k < pooled_[model].front().smooth.size(); ++k) {
    CalibrationBin point = pooled_bin(model, &PooledScores::smooth, k, 1);
    if (point.forecasts >= fewest_forecasts) points.push_back(std::move(point));
  }
  return points;
}

std::vector<MetricSummary> StudyScores::net_benefit(std::optional<std::size_t> model) const {
  std::vector<MetricSummary> curve;
  for (std::size_t k = 0; k < decision_points; ++k) {
    std::vector<double> values;
    for (const PooledScores& replicate : model ? pooled_[*model] : pooled_.back())
      values.push_back(replicate.net_benefit[k]);
    curve.push_back(over_replicates(std::move(values)));
    if (curve.back().missing > 0) curve.back().reason = "no forecast was scored";
  }
  return curve;
}

}  // namespace nadir
