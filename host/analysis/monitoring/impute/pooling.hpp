// From several imputations to one answer: Rubin's rules, for estimates, errors and forecasts.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "host/core/statistics.hpp"

namespace nadir::monitoring {

struct Pooled {
  double estimate = 0;
  double between = 0;  ///< 0 with one imputation
  double total = 0;    ///< within + (1 + 1/m) between
  double degrees = 0;  ///< Rubin (1987), equation 3.1.6; infinite if `between` is 0
};

/// One estimate for each imputation, and the mean of their variances.
Pooled rubin(std::span<const double> estimates, double within);

/// A mean over rows, with its cluster-robust variance. A patient's rows must come together.
class ClusteredMean {
 public:
  void add(std::size_t patient, double value) {
    if (open_rows_ > 0 && patient != patient_) close();
    patient_ = patient;
    open_sum_ += value;
    ++open_rows_;
  }

  std::size_t rows() const { return static_cast<std::size_t>(rows_ + open_rows_); }
  double mean() const;      ///< NaN without rows
  double variance() const;  ///< of the mean; NaN with fewer than two patients

 private:
  void close();

  std::size_t patient_ = 0;
  double open_sum_ = 0;
  double open_rows_ = 0;
  // Over the closed patients, each with a sum s of n rows: the count, and s, n, ss, sn and nn.
  double patients_ = 0;
  double sum_ = 0;
  double rows_ = 0;
  double sum_sum_ = 0;
  double sum_rows_ = 0;
  double rows_rows_ = 0;
};

struct RootMeanSquare {
  double rmse = 0;
  double se = 0;
  std::size_t rows = 0;
};

/// Pools each imputation's mean squared error, then takes the root by the delta method.
RootMeanSquare pooled_rmse(const std::vector<ClusteredMean>& squared_errors);

/// A forecast for a patient whom its model did not learn from.
struct Residual {
  float forecast;
  float error;  ///< the target minus the forecast
};

/// On the standardised scale.
struct Forecast {
  double value;
  double lower;
  double upper;
  double probability;  ///< of a result above the threshold
};

struct Question {
  Question(double level, double threshold)
      : z(normal_quantile((1 + level) / 2)), threshold(threshold) {}

  double z;  ///< the normal quantile at the interval's upper end
  double threshold;
};

/// The errors' own distribution, by the level forecast. They are not normal: rebounds skew them,
/// and a detection limit cuts them short.
struct ResidualQuantiles {
  /// Quantiles are kept at the normal scores -3.2, -3.0, ..., 3.2.
  static constexpr std::size_t knots = 33;

  struct Band {
    double level = 0;  ///< the median forecast of its residuals
    double variance = 0;
    std::array<double, knots> quantiles{};
  };

  std::vector<Band> bands;  ///< by level; none if there were too few residuals

  static ResidualQuantiles learn(std::vector<Residual> residuals);

  /// The mean of the forecasts. The errors are widened to Rubin's total variance, with their own
  /// as the variance within. Without bands, all but the value are NaN.
  Forecast pool(std::span<const double> forecasts, const Question& question) const;
};

}  // namespace nadir::monitoring
