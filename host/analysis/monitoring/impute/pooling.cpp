#include "host/analysis/monitoring/impute/pooling.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"

namespace nadir::monitoring {

Pooled rubin(std::span<const double> estimates, double within) {
  const auto count = static_cast<double>(estimates.size());
  const double between = estimates.size() > 1 ? variance(estimates) : 0;
  const double added = (1 + 1 / count) * between;
  const double ratio = added > 0 ? 1 + within / added : 0;
  return {mean(estimates), within, between, within + added,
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

}  // namespace nadir::monitoring
