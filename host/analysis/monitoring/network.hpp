// A small recurrent network: the static inputs set the first state of a GRU, which reads the grid
// times in order; its last state gives both horizons.
#pragma once

#include <cstddef>
#include <vector>

#include "host/analysis/monitoring/inputs.hpp"
#include "host/analysis/monitoring/network_loops.hpp"
#include "host/core/random.hpp"

namespace nadir::monitoring {

/// Where each row-major matrix lies among the weights. Inputs end in a 1, for the biases, and are
/// padded with zeros; the gates are in the order reset, update, candidate.
struct NetworkShape {
  static constexpr std::size_t gates = 3;
  static constexpr std::size_t step_rows = 4;
  static constexpr std::size_t output_columns = 16;

  std::size_t statics = 0;
  std::size_t hidden = 0;

  std::size_t static_rows() const { return (statics + 4) / 4 * 4; }
  static std::size_t first_state() { return 0; }
  std::size_t from_input(std::size_t gate) const {
    return (static_rows() + gate * step_rows) * hidden;
  }
  std::size_t from_state(std::size_t gate) const {
    return from_input(gates) + gate * hidden * hidden;
  }
  std::size_t output() const { return from_state(gates); }
  std::size_t size() const { return output() + hidden * output_columns; }
};

struct Network {
  static constexpr std::size_t unit_multiple = 16;
  static constexpr std::size_t block_rows = 32;  ///< go through together, and fit the first cache

  NetworkShape shape;
  std::vector<float> weights;

  /// By Adam. After each epoch the mean of its weights is tried on `validation`, and the best is
  /// kept; the first candidate is the network that forecasts 0.
  static Network learn(const Examples& training, const Examples& validation,
                       const NetworkOptions& options, Random random);

  ByHorizon forecast(const Inputs& inputs) const;

  /// Of half the sum of squared errors, by each weight.
  std::vector<float> gradient(const Examples& examples, const NetworkLoops& loops) const;
};

}  // namespace nadir::monitoring
