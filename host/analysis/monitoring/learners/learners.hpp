// What learns forecasts from rows of numbers: a ridge regression, and the boosted trees or the
// recurrent network that correct it.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/analysis/monitoring/impute/least_squares.hpp"
#include "host/analysis/monitoring/options.hpp"
#include "kernels/models/network/gru_view.hpp"
#include "kernels/teams/call.hpp"

namespace nadir::monitoring {

/// A row is `statics` numbers and then, for each of `steps` grid times from the oldest, the value's
/// difference from the anchor and whether it was observed.
struct Inputs {
  static constexpr std::size_t step_width = 2;

  std::size_t statics = 0;
  std::size_t steps = 0;
  std::vector<float> values;
  std::vector<double> anchors;  ///< each row's latest value; forecasts are changes from it

  std::size_t width() const { return statics + steps * step_width; }
  std::size_t rows() const { return values.size() / width(); }
  std::span<const float> row(std::size_t index) const {
    return std::span(values).subspan(index * width(), width());
  }
};

/// A number for each horizon and row.
using ByHorizon = std::array<std::vector<float>, horizons>;

/// Inputs and what to learn from them; NaN where a row has no target at that horizon.
struct Examples {
  Inputs inputs;
  ByHorizon targets;
};

/// The sum over the rows that have a target.
double squared_error(std::span<const float> forecasts, std::span<const float> targets);

/// When training has stopped helping held-out patients. A step is a round of boosting or an epoch.
/// Without a least gain, large cohorts would train ever longer for gains too small to matter.
class EarlyStop {
 public:
  EarlyStop(StopOptions options, double untrained_error)
      : options_(options), best_error_(untrained_error) {}

  bool done() const { return steps_ >= options_.steps || steps_ - best_ >= options_.patience; }
  int steps() const { return steps_; }
  int best() const { return best_; }

  /// Takes the error after one more step, and says whether that step is now the best.
  bool improved(double error) {
    ++steps_;
    if (!(error < (1 - options_.min_gain) * best_error_)) return false;
    best_error_ = error;
    best_ = steps_;
    return true;
  }

 private:
  StopOptions options_;
  double best_error_;
  int steps_ = 0;
  int best_ = 0;
};

/// The ridge forecast that trees and network both start from, and the scaling of their inputs.
struct LinearStart {
  std::vector<float> centres;
  std::vector<float> factors;  ///< 1 / SD; 0 for a constant input
  /// Of the change from the anchor on the scaled inputs, the intercept last. Each SD is positive.
  std::array<Regression, horizons> regressions;

  static LinearStart learn(const Examples& examples, double ridge);

  /// Centres and scales. A missing input becomes the mean, and an extreme one is clipped.
  void scale(Inputs& inputs) const;
  ByHorizon forecast(const Inputs& scaled) const;
  /// Scales the inputs, and leaves as targets what the regressions miss, in units of their SDs.
  void leave_remainder(Examples& examples) const;
};

/// From the XGBoost library, one ensemble for each horizon.
class Trees {
 public:
  /// Uses one thread, and keeps the rounds up to the lowest error on `validation`.
  static Trees learn(const Examples& training, const Examples& validation,
                     const TreeOptions& options);

  ByHorizon forecast(const Inputs& inputs) const;

  /// The inputs that vary, which are all that the trees are shown.
  const std::vector<std::size_t>& columns() const { return columns_; }
  /// XGBoost's own JSON; empty for a horizon at which no tree helped.
  std::array<std::string, horizons> save() const;
  static Trees load(std::vector<std::size_t> columns,
                    const std::array<std::string, horizons>& models);

 private:
  std::vector<std::size_t> columns_;
  std::array<std::shared_ptr<void>, horizons> boosters_;
};

/// The static inputs set the first state of a GRU, which reads the grid times in order; its last
/// state gives both horizons.
struct Network {
  NetworkShape shape;
  std::vector<float> weights;

  /// By Adam. After each epoch the mean of its weights is tried on `validation`, and the best is
  /// kept; the first candidate is the network that forecasts 0.
  static Network learn(const Examples& training, const Examples& validation,
                       const NetworkOptions& options, Random random);

  ByHorizon forecast(const Inputs& inputs) const;

  /// Of half the sum of squared errors, by each weight.
  std::vector<float> gradient(const Examples& examples, Target target) const;
};

}  // namespace nadir::monitoring
