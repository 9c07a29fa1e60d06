// Calibration and net benefit, which need the forecasts of all landmarks together.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "host/core/logistic.hpp"

namespace nadir {

/// A patient whose outcome is known.
struct ScoredForecast {
  double probability = 0;
  bool event = false;
  double weight = 1;
};

/// Logistic regression to full precision, with a ridge penalty on all but the first column.
std::vector<double> regress_outcomes(const LogisticRows& rows, double penalty);

/// Of the outcome on the forecast's logit; under 1, the forecasts are too extreme. NaN unless
/// events and non-events overlap in their forecasts.
double calibration_slope(std::span<const ScoredForecast> forecasts);

/// Most forecasts are low, so the low bins are narrow.
inline constexpr std::array calibration_edges{0.0,  0.02, 0.05, 0.1, 0.2, 0.3,
                                              0.45, 0.6,  0.75, 0.9, 1.0};

/// A decision curve has a point at each whole percentage.
inline constexpr std::size_t decision_points = 99;
constexpr double decision_threshold(std::size_t point) {
  return static_cast<double>(point + 1) / 100;
}

/// Of one model in one replicate.
struct PooledScores {
  struct Sums {
    double weight = 0;
    double expected = 0;
    double events = 0;
  };

  explicit PooledScores(std::span<const ScoredForecast> forecasts);

  double slope;
  std::vector<Sums> bins;
  /// Under a kernel about each of some evenly spaced logits.
  std::vector<Sums> smooth;
  /// Of acting on a forecast at or above each threshold (Vickers and Elkin 2006).
  std::vector<double> net_benefit;
};

}  // namespace nadir
