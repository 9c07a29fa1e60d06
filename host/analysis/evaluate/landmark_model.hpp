// `landmark`, the comparator: a ridge logistic regression on a few features of the history.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "host/analysis/evaluate/study.hpp"
#include "host/models/forecast/history_features.hpp"

namespace nadir {

/// One regression for all the study's landmarks, with censoring weights.
class LandmarkModel {
 public:
  /// `training` indexes the cohort. `study` must outlive the model.
  LandmarkModel(const Study& study, std::span<const std::size_t> training);

  /// From the records up to day `landmark`. NaN if there is none, or no outcome to learn from.
  double forecast(const Patient& patient, double landmark) const;

 private:
  std::optional<HistoryFeatures> features(const Patient& patient, double landmark) const;
  /// An intercept, then the standardised features.
  std::vector<double> terms(const HistoryFeatures& history) const;

  const ForecastSettings& forecast_;
  double level_offset_;
  std::array<double, HistoryFeature::basic> centres_{};
  std::array<double, HistoryFeature::basic> scales_{};
  std::vector<double> coefficients_;
};

}  // namespace nadir
