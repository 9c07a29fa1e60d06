#include "host/analysis/monitoring/impute/pooling.hpp"

#include <algorithm>
#include <cmath>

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
  const auto above = std::ranges::upper_bound(bands, level, {}, &Band::level);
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

Pooled rubin(std::span<const double> estimates, double within) {
  const auto count = static_cast<double>(estimates.size());
  const double between = estimates.size() > 1 ? variance(estimates) : 0;
  const double added = (1 + 1 / count) * between;
  const double ratio = added > 0 ? 1 + within / added : 0;
  return {mean(estimates), between, within + added,
          added > 0 ? (count - 1) * ratio * ratio : INFINITY};
}

void ClusteredMean::close() {
  ++patients_;
  sum_ += open_sum_;
  rows_ += open_rows_;
  sum_sum_ += open_sum_ * open_sum_;
  sum_rows_ += open_sum_ * open_rows_;
  rows_rows_ += open_rows_ * open_rows_;
  open_sum_ = open_rows_ = 0;
}

double ClusteredMean::mean() const {
  return rows() == 0 ? undefined : (sum_ + open_sum_) / (rows_ + open_rows_);
}

double ClusteredMean::variance() const {
  if (patients_ == 0) return undefined;
  ClusteredMean all = *this;
  all.close();
  const double centre = mean();
  const double squares = all.sum_sum_ - centre * (2 * all.sum_rows_ - centre * all.rows_rows_);
  return all.patients_ / (all.patients_ - 1) * std::max(squares, 0.0) / (all.rows_ * all.rows_);
}

RootMeanSquare pooled_rmse(const std::vector<ClusteredMean>& squared_errors) {
  std::vector<double> means;
  std::vector<double> variances;
  for (const ClusteredMean& errors : squared_errors) {
    means.push_back(errors.mean());
    variances.push_back(errors.variance());
  }
  const Pooled pooled = rubin(means, mean(variances));
  const double rmse = std::sqrt(pooled.estimate);
  return {rmse, rmse == 0 ? 0 : std::sqrt(pooled.total) / (2 * rmse), squared_errors[0].rows()};
}

ResidualQuantiles ResidualQuantiles::learn(std::vector<Residual> residuals) {
  if (residuals.size() < 2) return {};
  std::ranges::stable_sort(residuals, {}, &Residual::forecast);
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
