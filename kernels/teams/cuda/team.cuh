// The team of one CUDA block.
#pragma once

#include <cub/block/block_reduce.cuh>

#include "kernels/teams/team.hpp"

namespace nadir {

template <class T, int threads>
struct BlockTeam {
  using Lane = T;
  using Real = T;
  static constexpr int width = pack_width(Target::cuda, Precision::float32);

  template <class Body>
  NADIR_INLINE void each(int count, Body&& body) {
    for (int item = static_cast<int>(threadIdx.x); item < count; item += threads) body(item);
  }

  template <std::size_t count>
  NADIR_INLINE std::array<double, count> sum(const lane::Totals<T, count>& totals) {
    using Sums = std::array<double, count>;
    using Reduce = cub::BlockReduce<Sums, threads>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ Sums result;

    Sums sums;
    for (std::size_t i = 0; i < count; ++i) sums[i] = totals[i].own_sum();
    sums = Reduce(storage).Reduce(sums, [](Sums left, const Sums& right) {
      for (std::size_t i = 0; i < count; ++i) left[i] += right[i];
      return left;
    });
    if (leader()) result = sums;
    sync();
    sums = result;
    sync();
    return sums;
  }

  NADIR_INLINE void sync() { __syncthreads(); }
  NADIR_INLINE bool leader() const { return threadIdx.x == 0; }
};

}  // namespace nadir
