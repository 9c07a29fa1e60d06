#include "host/analysis/monitoring/forecast/residual_quantiles.hpp"

#include <algorithm>
#include <cmath>

#include "host/analysis/monitoring/impute/pooling.hpp"
#include "host/core/statistics.hpp"

namespace nadir::monitoring {
namespace {

constexpr double first_score = -3.2;
constexpr double score_step = 0.2;
constexpr std::size_t residuals_for_band = 200;
constexpr std::size_t max_bands = 10;

using Band = ResidualQuantiles::Band;

Band band_of(std::span<const Residual> residuals) {
  std::vector<double> errors;
  for (const Residual& residual : residuals) errors.push_back(residual.error);
  std::sort(errors.begin(), errors.end());
  Band band{residuals[residuals.size() / 2].forecast, variance(errors)};
  // The k-th of n errors stands at k / (n + 1), as in conformal prediction. Past the extremes the
  // tails are normal.
  const auto count = static_cast<double>(errors.size());
  const double reach = normal_quantile(count / (count + 1));
  for (std::size_t knot = 0; knot < ResidualQuantiles::knots; ++knot) {
    const double score = first_score + score_step * static_cast<double>(knot);
    const double inside = std::clamp(score, -reach, reach);
    const double share = (normal_cdf(inside) * (count + 1) - 1) / (count - 1);
    band.quantiles[knot] = sorted_quantile(errors, std::clamp(share, 0.0, 1.0)) +
                           (score - inside) * std::sqrt(band.variance);
  }
  return band;
}

Band band_at(const std::vector<Band>& bands, double level) {
  const auto above = std::partition_point(bands.begin(), bands.end(),
                                          [&](const Band& band) { return band.level <= level; });
  if (above == bands.begin()) return bands.front();
  if (above == bands.end()) return bands.back();
  Band band = above[-1];
  const double share = (level - band.level) / (above->level - band.level);
  band.variance += share * (above->variance - band.variance);
  for (std::size_t knot = 0; knot < ResidualQuantiles::knots; ++knot) {
    band.quantiles[knot] += share * (above->quantiles[knot] - band.quantiles[knot]);
  }
  return band;
}

double error_at_score(const Band& band, double score) {
  const double position = (score - first_score) / score_step;
  const auto knot =
      static_cast<std::size_t>(std::clamp(position, 0.0, ResidualQuantiles::knots - 2.0));
  return std::lerp(band.quantiles[knot], band.quantiles[knot + 1],
                   position - static_cast<double>(knot));
}

double score_of_error(const Band& band, double error) {
  const auto& quantiles = band.quantiles;
  const auto* above = std::upper_bound(quantiles.begin(), quantiles.end(), error);
  const double sd = std::max(std::sqrt(band.variance), 1e-300);
  if (above == quantiles.begin()) return first_score + (error - quantiles.front()) / sd;
  if (above == quantiles.end()) return -first_score + (error - quantiles.back()) / sd;
  const double share = (error - above[-1]) / (*above - above[-1]);
  return first_score + score_step * (static_cast<double>(above - quantiles.begin() - 1) + share);
}

}  // namespace

Question::Question(double level, double threshold)
    : z(normal_quantile((1 + level) / 2)), threshold(threshold) {}

ResidualQuantiles ResidualQuantiles::learn(std::vector<Residual> residuals) {
  if (residuals.size() < 2) return {};
  std::stable_sort(residuals.begin(), residuals.end(),
                   [](Residual left, Residual right) { return left.forecast < right.forecast; });
  const std::size_t count =
      std::clamp(residuals.size() / residuals_for_band, std::size_t{1}, max_bands);
  ResidualQuantiles learned;
  for (std::size_t band = 0; band < count; ++band) {
    const std::size_t begin = residuals.size() * band / count;
    const std::size_t end = residuals.size() * (band + 1) / count;
    learned.bands.push_back(band_of(std::span(residuals).subspan(begin, end - begin)));
  }
  return learned;
}

Forecast ResidualQuantiles::pool(std::span<const double> forecasts,
                                 const Question& question) const {
  const double value = mean(forecasts);
  if (bands.empty()) return {value, undefined, undefined, undefined};
  const Band band = band_at(bands, value);
  const double widening =
      band.variance > 0 ? std::sqrt(rubin(forecasts, band.variance).total / band.variance) : 1;
  return {value, value + widening * error_at_score(band, -question.z),
          value + widening * error_at_score(band, question.z),
          normal_cdf(-score_of_error(band, (question.threshold - value) / widening))};
}

}  // namespace nadir::monitoring
