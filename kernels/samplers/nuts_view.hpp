// What the host and the NUTS kernel share. It needs neither SIMD nor CUDA headers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/math/philox.hpp"
#include "kernels/teams/call.hpp"

namespace nadir {

/// The vectors of a chain's workspace, each of `NutsView::size` numbers.
namespace nuts_vector {
enum : int {
  position,
  gradient,
  scale,  ///< the root of the inverse metric; 0 marks a coordinate that never moves

  // Of a tuning window: the means, and the sums of squares about them.
  position_mean,
  position_spread,
  gradient_mean,
  gradient_spread,

  candidate,             ///< position and gradient
  ends = candidate + 2,  ///< position, gradient and momentum of the earlier, then the later end
  joint = ends + 6,      ///< the momentum at the end that is being extended
  momentum_sum,          ///< of the whole trajectory
  noise,                 ///< the momenta of four iterations
  subtrees = noise + 4,  ///< first momentum, last momentum and their sum, for each depth
};
}  // namespace nuts_vector

/// The sampler's columns in a draw, in order.
namespace nuts_statistic {
enum : int { lp, energy, acceptance_rate, step_size, tree_depth, n_steps, diverging, count };
}

/// NUTS draws its random numbers under the moves below this; a density may use the rest.
constexpr std::uint32_t nuts_moves = 2;

struct alignas(64) NutsChainState {
  double step = 1;
  std::uint32_t iteration = 0;
};

enum class NutsPhase {
  search,  ///< find a first step size, then tune
  tune,    ///< adapt the step size and gather moments
  sample,
};

struct NutsWindow {
  NutsPhase phase = NutsPhase::search;
  int length = 0;  ///< iterations when tuning, draws when sampling
  int thin = 1;
  int max_depth = 0;
  double target_acceptance = 0;
  float* draws = nullptr;  ///< [chain][draw][column]
  std::size_t columns = 0;
  std::size_t first_statistic = 0;
};

struct NutsView {
  const void* density = nullptr;  ///< the Density's own View
  int size = 0;                   ///< coordinates, in whole packs
  Reals workspace;
  std::size_t chain_stride = 0;   ///< numbers in one chain's workspace
  std::size_t scratch_start = 0;  ///< where the density's part of it begins
  NutsChainState* chains = nullptr;
  RandomKey key{};
  NutsWindow window;

  NADIR_INLINE std::size_t offset(int chain, int vector) const {
    return chain * chain_stride + static_cast<std::size_t>(vector) * size;
  }
};

}  // namespace nadir
