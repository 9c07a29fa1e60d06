// The network's hot loops, compiled for each vector width. Eigen's are fixed to the baseline's.
#pragma once

#include <cstddef>
#include <vector>

namespace nadir::monitoring {

/// C = A B or C += A B. B and C are row-major, with a multiple of 16 columns; C has a multiple of
/// 4 rows. A's two strides let it be read transposed.
struct Product {
  const float* a;
  std::size_t a_row_stride;
  std::size_t a_column_stride;
  const float* b;
  float* c;
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
};

/// One GRU step over `count` (row, unit) pairs, as in PyTorch:
///     r = sigmoid(.), z = sigmoid(.), n = tanh(. + r * recurrent), next = (1 - z) n + z state
struct GateArrays {
  std::size_t count;
  const float* state;
  float* reset;
  float* update;
  float* candidate;
  float* recurrent;
};

struct NetworkLoops {
  void (*multiply)(const Product&);
  void (*multiply_add)(const Product&);
  /// In place, by a rational approximation with an error under 1e-4.
  void (*tanh)(float* values, std::size_t count);
  /// Turns the gates' sums into their values, and writes the next state.
  void (*gates_forward)(const GateArrays&, float* next);
  /// Turns the gates' values into the loss's slopes by their sums, and the slope by the next state
  /// into the part of the slope by `state` that passes no weight.
  void (*gates_backward)(const GateArrays&, float* slope);
};

/// Those that this processor can run, the widest last.
const std::vector<NetworkLoops>& network_loops();

}  // namespace nadir::monitoring
