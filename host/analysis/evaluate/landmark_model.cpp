#include "host/analysis/evaluate/landmark_model.hpp"

#include <cmath>
#include <numeric>

#include "host/analysis/evaluate/pooled_scores.hpp"
#include "host/core/statistics.hpp"

namespace nadir {
namespace {

/// As a standard normal prior on the coefficient of each standardised feature.
constexpr double ridge_penalty = 1;

/// The median first value, leaving out zeros; 1 if there is no other.
double typical_first_value(const Cohort& cohort, std::span<const std::size_t> patients) {
  std::vector<double> values;
  for (const std::size_t i : patients) {
    const double first = cohort.patients[i].visits.front().value;
    if (first > 0) values.push_back(first);
  }
  return values.empty() ? 1 : median(values);
}

}  // namespace

LandmarkModel::LandmarkModel(const Study& study, std::span<const std::size_t> training)
    : forecast_(study.forecast),
      level_offset_(level_offset(forecast_.rule, typical_first_value(study.cohort, training))) {
  std::vector<std::pair<HistoryFeatures, WindowOutcome>> examples;
  for (std::size_t l = 0; l < study.options.landmarks.size(); ++l) {
    const ForecastWindow window = study.options.window(l);
    const auto outcomes = window_outcomes(study.follow_ups, training, window, study.options.lost);
    for (std::size_t i = 0; i < training.size(); ++i) {
      if (!(outcomes[i].weight > 0)) continue;
      if (const auto history = features(study.cohort.patients[training[i]], window.landmark))
        examples.emplace_back(*history, outcomes[i]);
    }
  }
  if (examples.empty()) return;
  for (std::size_t j = 0; j < centres_.size(); ++j) {
    std::vector<double> column;
    for (const auto& [history, outcome] : examples) column.push_back(history[j]);
    const double sd = standard_deviation(column);
    centres_[j] = mean(column);
    scales_[j] = sd > 1e-6 ? sd : 1;
  }
  LogisticRows rows;
  for (const auto& [history, outcome] : examples)
    rows.add(terms(history), outcome.status == WindowStatus::event, outcome.weight);
  coefficients_ = regress_outcomes(rows, ridge_penalty);
}

std::optional<HistoryFeatures> LandmarkModel::features(const Patient& patient,
                                                       double landmark) const {
  return history_features(forecast_.rule, level_offset_, forecast_.cycle, patient, landmark);
}

std::vector<double> LandmarkModel::terms(const HistoryFeatures& history) const {
  std::vector<double> row{1};
  for (std::size_t j = 0; j < centres_.size(); ++j)
    row.push_back((history[j] - centres_[j]) / scales_[j]);
  return row;
}

double LandmarkModel::forecast(const Patient& patient, double landmark) const {
  const auto history = features(patient, landmark);
  if (!history || coefficients_.empty()) return undefined;
  if (standing_at(forecast_.rule, patient, landmark).progression) return 1;
  const std::vector<double> row = terms(*history);
  return logistic(std::inner_product(row.begin(), row.end(), coefficients_.begin(), 0.0));
}

}  // namespace nadir
