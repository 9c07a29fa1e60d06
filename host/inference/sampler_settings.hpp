// The [sampler] and [convergence] settings, validated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/call.hpp"

namespace nadir {

class Settings;

enum class Sampler { blocked, nuts };
enum class DeviceChoice { automatic, cpu, cuda };

struct ConvergenceRule {
  double shared_r_hat = 0;
  double shared_ess = 0;
  double individual_r_hat = 0;
  double individual_ess = 0;
  double individual_share = 0;
  double divergent_share = 0;
};

/// An empty optional leaves the choice to the model and the engine.
struct SamplerSettings {
  std::optional<Sampler> sampler;
  DeviceChoice device = DeviceChoice::automatic;
  Target cpu_target = Target::baseline;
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

SamplerSettings read_sampler_settings(const Settings& settings);

}  // namespace nadir
