// How a posterior is sampled, and when to stop.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "host/diagnostics/diagnostics.hpp"
#include "kernels/teams/call.hpp"

namespace nadir {

enum class Sampler { blocked, nuts };

/// An empty optional leaves the choice to the model and the engine.
struct SamplerSettings {
  std::optional<Sampler> sampler;
  std::optional<Precision> precision;
  int chains = 0;
  std::optional<int> warmup;
  std::optional<int> draws;
  std::optional<int> thin;
  std::optional<int> regression_passes;
  int retunes = 0;
  std::size_t memory_bytes = 0;
  double target_acceptance = 0;
  int max_depth = 0;
  double max_gradients = 0;
  std::uint64_t seed = 0;
  ConvergenceRule rule;
};

}  // namespace nadir
