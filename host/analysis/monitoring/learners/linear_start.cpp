// The ridge forecast, and the errors that the other learners stop by.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "host/analysis/monitoring/learners/learners.hpp"

namespace nadir::monitoring {
namespace {

constexpr float largest_scaled_input = 6;

void learn_scaling(const Inputs& inputs, LinearStart& start) {
  const std::size_t width = inputs.width();
  std::vector<double> counts(width);
  std::vector<double> sums(width);
  std::vector<double> squares(width);
  for (std::size_t index = 0; index < inputs.values.size(); index += width) {
    for (std::size_t column = 0; column < width; ++column) {
      const double value = inputs.values[index + column];
      if (std::isnan(value)) continue;
      counts[column] += 1;
      sums[column] += value;
      squares[column] += value * value;
    }
  }
  for (std::size_t column = 0; column < width; ++column) {
    const double count = std::max(counts[column], 1.0);
    const double centre = sums[column] / count;
    const double spread = squares[column] / count - centre * centre;
    const bool varies = spread > 1e-9 * centre * centre && spread > 1e-60;
    start.centres.push_back(static_cast<float>(centre));
    start.factors.push_back(varies ? static_cast<float>(1 / std::sqrt(spread)) : 0);
  }
}

/// Zero for a missing target. Those come at random, so a branch would be mispredicted.
float error_or_zero(float forecast, float target) {
  const std::uint32_t mask = std::isnan(target) ? 0U : ~0U;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(forecast - target) & mask);
}

}  // namespace

double squared_error(std::span<const float> forecasts, std::span<const float> targets) {
  double sum = 0;
  for (std::size_t row = 0; row < targets.size(); ++row) {
    const double error = error_or_zero(forecasts[row], targets[row]);
    sum += error * error;
  }
  return sum;
}

LinearStart LinearStart::learn(const Examples& examples, double ridge) {
  LinearStart start;
  learn_scaling(examples.inputs, start);
  Inputs scaled = examples.inputs;
  start.scale(scaled);
  std::vector<double> terms(scaled.width() + 1, 1.0);
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    NormalEquations equations(terms.size());
    const auto& targets = examples.targets[horizon];
    for (std::size_t row = 0; row < targets.size(); ++row) {
      if (std::isnan(targets[row])) continue;
      std::copy_n(scaled.row(row).begin(), scaled.width(), terms.begin());
      equations.add(terms, targets[row]);
    }
    Regression& regression = start.regressions[horizon];
    regression = LeastSquares(equations, std::vector<double>(terms.size(), ridge)).estimate();
    regression.sd = std::max(regression.sd, 1e-30);
  }
  return start;
}

void LinearStart::scale(Inputs& inputs) const {
  const std::size_t width = centres.size();
  for (std::size_t index = 0; index < inputs.values.size(); index += width) {
    for (std::size_t column = 0; column < width; ++column) {
      float& value = inputs.values[index + column];
      value = std::isnan(value) ? 0
                                : std::clamp((value - centres[column]) * factors[column],
                                             -largest_scaled_input, largest_scaled_input);
    }
  }
}

ByHorizon LinearStart::forecast(const Inputs& scaled) const {
  ByHorizon forecasts;
  const std::size_t rows = scaled.rows();
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    const auto& coefficients = regressions[horizon].coefficients;
    forecasts[horizon].reserve(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      const auto values = scaled.row(row);
      forecasts[horizon].push_back(static_cast<float>(std::inner_product(
          values.begin(), values.end(), coefficients.begin(), coefficients.back())));
    }
  }
  return forecasts;
}

void LinearStart::leave_remainder(Examples& examples) const {
  scale(examples.inputs);
  const ByHorizon linear = forecast(examples.inputs);
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    const auto sd = static_cast<float>(regressions[horizon].sd);
    auto& targets = examples.targets[horizon];
    for (std::size_t row = 0; row < targets.size(); ++row) {
      targets[row] = (targets[row] - linear[horizon][row]) / sd;
    }
  }
}

}  // namespace nadir::monitoring
