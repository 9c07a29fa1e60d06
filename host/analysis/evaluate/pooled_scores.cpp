#include "host/analysis/evaluate/pooled_scores.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"

namespace nadir {
namespace {

/// A share of draws can be exactly 0 or 1.
double bounded_logit(double probability) { return logit(std::clamp(probability, 0.001, 0.999)); }

// The smooth calibration curve, on the logit scale.
constexpr double lowest_centre = -7;
constexpr double centre_step = 0.25;
constexpr std::size_t kernel_centres = 57;
constexpr double kernel_reach = 1.5;

std::size_t calibration_bin(double probability) {
  const auto* inner = calibration_edges.begin() + 1;
  return std::upper_bound(inner, calibration_edges.end() - 1, probability) - inner;
}

void add_forecast(PooledScores::Sums& sums, const ScoredForecast& forecast, double share) {
  const double weight = share * forecast.weight;
  sums.weight += weight;
  sums.expected += weight * forecast.probability;
  sums.events += forecast.event ? weight : 0;
}

}  // namespace

std::vector<double> regress_outcomes(const LogisticRows& rows, double penalty) {
  constexpr double all_but_none = 1e-9;
  std::vector<double> penalties(rows.columns, std::max(penalty, all_but_none));
  penalties.front() = all_but_none;
  // A fit stops at two or three digits, and each further one doubles them.
  std::vector<double> coefficients;
  for (int fit = 0; fit < 3; ++fit)
    coefficients = fit_logistic({&rows, 1}, penalties, coefficients).coefficients;
  return coefficients;
}

double calibration_slope(std::span<const ScoredForecast> forecasts) {
  LogisticRows rows;
  std::array lowest{HUGE_VAL, HUGE_VAL};  // of the non-events and of the events
  std::array highest{-HUGE_VAL, -HUGE_VAL};
  for (const auto& [probability, event, weight] : forecasts) {
    const double x = bounded_logit(probability);
    const std::size_t side = event ? 1 : 0;
    lowest[side] = std::min(lowest[side], x);
    highest[side] = std::max(highest[side], x);
    rows.add(std::array{1.0, x}, event, weight);
  }
  if (highest[0] <= lowest[1] || highest[1] <= lowest[0]) return undefined;
  return regress_outcomes(rows, 0).back();
}

PooledScores::PooledScores(std::span<const ScoredForecast> forecasts)
    : slope(calibration_slope(forecasts)),
      bins(calibration_edges.size() - 1),
      smooth(kernel_centres),
      net_benefit(decision_points) {
  double total = 0;
  for (const ScoredForecast& forecast : forecasts) {
    total += forecast.weight;
    add_forecast(bins[calibration_bin(forecast.probability)], forecast, 1);
    const double x = bounded_logit(forecast.probability);
    for (std::size_t k = 0; k < kernel_centres; ++k) {
      const double u = (x - lowest_centre - centre_step * static_cast<double>(k)) / kernel_reach;
      if (std::abs(u) < 1) add_forecast(smooth[k], forecast, (1 - u * u) * (1 - u * u));
    }
    for (std::size_t k = 0; k < decision_points; ++k) {
      const double threshold = decision_threshold(k);
      if (forecast.probability < threshold) break;
      net_benefit[k] += forecast.weight * (forecast.event ? 1 : -threshold / (1 - threshold));
    }
  }
  for (double& benefit : net_benefit) benefit = total > 0 ? benefit / total : undefined;
}

}  // namespace nadir
