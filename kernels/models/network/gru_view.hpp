// The weights of the forecasters' recurrent network, and a block of rows on its way through.
#pragma once

#include <cstddef>

#include "kernels/math/portable.hpp"

namespace nadir {

/// Where each row-major matrix lies among the weights. Inputs end in a 1, for the biases, and are
/// padded with zeros; the gates are in the order reset, update, candidate.
struct NetworkShape {
  static constexpr std::size_t gates = 3;
  static constexpr std::size_t step_rows = 4;
  static constexpr std::size_t output_columns = 16;
  static constexpr std::size_t unit_multiple = 16;  ///< of `hidden`: the widest CPU lane

  std::size_t statics = 0;
  std::size_t hidden = 0;

  NADIR_INLINE std::size_t static_rows() const { return (statics + 4) / 4 * 4; }
  NADIR_INLINE static std::size_t first_state() { return 0; }
  NADIR_INLINE std::size_t from_input(std::size_t gate) const {
    return (static_rows() + gate * step_rows) * hidden;
  }
  NADIR_INLINE std::size_t from_state(std::size_t gate) const {
    return from_input(gates) + gate * hidden * hidden;
  }
  NADIR_INLINE std::size_t output() const { return from_state(gates); }
  NADIR_INLINE std::size_t size() const { return output() + hidden * output_columns; }
};

/// Besides the weights, each array is one or more row-major matrices of `rows` rows.
struct GruView {
  static constexpr std::size_t rows = 32;  ///< go through together, and fit the first cache
  static constexpr std::size_t matrices_per_step = 5;

  NetworkShape shape;
  std::size_t steps = 0;
  const float* weights = nullptr;
  const float* statics = nullptr;
  const float* step_inputs = nullptr;  ///< a matrix for each step
  float* activations = nullptr;        ///< `matrices_per_step` for each step, and one step more
  float* outputs = nullptr;

  // With a gradient, that of half the squared errors is added to it, and `outputs` is overwritten.
  float* gradient = nullptr;
  const float* targets = nullptr;     ///< shaped as `outputs`; NaN where there is none
  std::size_t target_columns = 0;     ///< the rest are all NaN
  const float* transposed = nullptr;  ///< the weights from the state, each matrix transposed
};

}  // namespace nadir
