// From the forecasts of several imputations to one, with an interval and a chance of exceeding.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace nadir::monitoring {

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
  Question(double level, double threshold);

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
