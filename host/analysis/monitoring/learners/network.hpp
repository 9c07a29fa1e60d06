// A small recurrent network: the static inputs set the first state of a GRU, which reads the grid
// times in order; its last state gives both horizons.
#pragma once

#include <vector>

#include "host/analysis/monitoring/learners/inputs.hpp"
#include "host/core/random.hpp"
#include "kernels/models/network/gru_view.hpp"
#include "kernels/teams/call.hpp"

namespace nadir::monitoring {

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
