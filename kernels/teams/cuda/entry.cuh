// Launches a kernel with one block for each call.
#pragma once

#include "kernels/teams/cuda/check.cuh"
#include "kernels/teams/cuda/team.cuh"

namespace nadir {

constexpr Target this_target = Target::cuda;

/// A kernel with few patients may declare a smaller `block_threads`, in whole warps.
template <class Kernel>
constexpr int block_threads = 128;
template <class Kernel>
  requires requires { Kernel::block_threads; }
constexpr int block_threads<Kernel> = Kernel::block_threads;

/// A kernel may also declare how many `resident_blocks` a multiprocessor should hold in single
/// precision. Left to itself, the compiler takes registers until there is room for only two.
template <class Kernel, class Real>
constexpr int resident_blocks = 0;  // no demand
template <class Kernel>
  requires requires { Kernel::resident_blocks; }
constexpr int resident_blocks<Kernel, float> = Kernel::resident_blocks;

template <class Kernel, class Real>
__global__ void __launch_bounds__(block_threads<Kernel>, resident_blocks<Kernel, Real>)
    run_block(const Call* calls) {
  const Call call = calls[blockIdx.x];
  BlockTeam<Real, block_threads<Kernel>> team;
  Kernel::run(team, *static_cast<const typename Kernel::View*>(call.view), call.index);
}

template <class Kernel, Target target>
void Entry<Kernel, target>::run(Precision precision, std::span<const Call> calls) {
  const auto blocks = static_cast<unsigned>(calls.size());
  constexpr int threads = block_threads<Kernel>;
  if (precision == Precision::float32) {
    run_block<Kernel, float><<<blocks, threads, 0, cudaStreamPerThread>>>(calls.data());
  } else {
    run_block<Kernel, double><<<blocks, threads, 0, cudaStreamPerThread>>>(calls.data());
  }
  cuda::check(cudaGetLastError(), "start a kernel");
}

}  // namespace nadir
