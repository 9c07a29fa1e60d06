#include "host/analysis/monitoring/network_loops.hpp"

#include <cmath>
#include <cstring>

namespace nadir::monitoring {
namespace {

/// Lambert's continued fraction, which reaches 1 at the clamp. The clamp has no branch, so that
/// every width vectorises it.
inline float rational_tanh(float x) {
  constexpr float edge = 4.97F;
  x = 0.5F * (std::fabs(x + edge) - std::fabs(x - edge));
  const float square = x * x;
  return x * (135135 + square * (17325 + square * (378 + square))) /
         (135135 + square * (62370 + square * (3150 + square * 28)));
}

inline float rational_sigmoid(float x) { return 0.5F + 0.5F * rational_tanh(0.5F * x); }

enum class Start { zero, held };

/// A tile of C stays in registers. Each element is summed in one order, wherever its row lies.
template <class Vector, Start start, std::size_t height>
void product_rows(const Product& product, std::size_t top) {
  const auto [a, a_row, a_column, b, c, rows, inner, columns] = product;
  for (std::size_t left = 0; left < columns; left += sizeof(Vector) / sizeof(float)) {
    float* tile = c + top * columns + left;
    Vector sums[height];
#pragma GCC unroll 8
    for (std::size_t row = 0; row < height; ++row) {
      Vector sum{};
      if constexpr (start == Start::held) std::memcpy(&sum, tile + row * columns, sizeof sum);
      sums[row] = sum;
    }
    for (std::size_t k = 0; k < inner; ++k) {
      Vector factor;
      std::memcpy(&factor, b + k * columns + left, sizeof factor);
#pragma GCC unroll 8
      for (std::size_t row = 0; row < height; ++row) {
        sums[row] += a[(top + row) * a_row + k * a_column] * factor;
      }
    }
#pragma GCC unroll 8
    for (std::size_t row = 0; row < height; ++row) {
      const Vector sum = sums[row];
      std::memcpy(tile + row * columns, &sum, sizeof sum);
    }
  }
}

template <class Vector, Start start>
void product_loop(const Product& product) {
  std::size_t top = 0;
  for (; top + 8 <= product.rows; top += 8) product_rows<Vector, start, 8>(product, top);
  if (top < product.rows) product_rows<Vector, start, 4>(product, top);
}

void tanh_loop(float* values, std::size_t count) {
#pragma omp simd
  for (std::size_t index = 0; index < count; ++index) values[index] = rational_tanh(values[index]);
}

void gates_forward_loop(const GateArrays& arrays, float* next) {
  const GateArrays gates = arrays;
#pragma omp simd
  for (std::size_t index = 0; index < gates.count; ++index) {
    gates.reset[index] = rational_sigmoid(gates.reset[index]);
    gates.update[index] = rational_sigmoid(gates.update[index]);
  }
#pragma omp simd
  for (std::size_t index = 0; index < gates.count; ++index) {
    const float candidate =
        rational_tanh(gates.candidate[index] + gates.reset[index] * gates.recurrent[index]);
    gates.candidate[index] = candidate;
    next[index] = candidate + gates.update[index] * (gates.state[index] - candidate);
  }
}

void gates_backward_loop(const GateArrays& arrays, float* slope) {
  const GateArrays gates = arrays;
#pragma omp simd
  for (std::size_t index = 0; index < gates.count; ++index) {
    const float reset = gates.reset[index];
    const float update = gates.update[index];
    const float candidate = gates.candidate[index];
    const float renewed = slope[index] * (1 - update);
    const float by_candidate = renewed * (1 - candidate * candidate);
    gates.reset[index] = by_candidate * gates.recurrent[index] * reset * (1 - reset);
    gates.update[index] = renewed * (gates.state[index] - candidate) * update;
    gates.candidate[index] = by_candidate;
    gates.recurrent[index] = by_candidate * reset;
    slope[index] *= update;
  }
}

// `flatten` compiles a loop's whole body for the target of its caller.
struct BaselineTarget {
  using Vector [[gnu::vector_size(16)]] = float;
  template <auto loop, class... Arguments>
  [[gnu::flatten]] static void run(Arguments... arguments) {
    loop(arguments...);
  }
};

#ifdef __x86_64__
struct Avx2Target {
  using Vector [[gnu::vector_size(32)]] = float;
  template <auto loop, class... Arguments>
  [[gnu::flatten, gnu::target("avx2,fma")]] static void run(Arguments... arguments) {
    loop(arguments...);
  }
};

struct Avx512Target {
  using Vector [[gnu::vector_size(64)]] = float;
  template <auto loop, class... Arguments>
  [[gnu::flatten, gnu::target("avx512f,fma")]] static void run(Arguments... arguments) {
    loop(arguments...);
  }
};
#endif

template <class Target>
NetworkLoops loops_for() {
  using Vector = typename Target::Vector;
  return {Target::template run<product_loop<Vector, Start::zero>, const Product&>,
          Target::template run<product_loop<Vector, Start::held>, const Product&>,
          Target::template run<tanh_loop, float*, std::size_t>,
          Target::template run<gates_forward_loop, const GateArrays&, float*>,
          Target::template run<gates_backward_loop, const GateArrays&, float*>};
}

}  // namespace

const std::vector<NetworkLoops>& network_loops() {
  static const std::vector<NetworkLoops> available = [] {
    std::vector<NetworkLoops> loops{loops_for<BaselineTarget>()};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      loops.push_back(loops_for<Avx2Target>());
    }
    if (__builtin_cpu_supports("avx512f")) loops.push_back(loops_for<Avx512Target>());
#endif
    return loops;
  }();
  return available;
}

}  // namespace nadir::monitoring
