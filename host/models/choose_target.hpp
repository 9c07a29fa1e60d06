// The check that a GPU passes before it is trusted.
#pragma once

#include "host/engine/context.hpp"
#include "host/engine/sampler_settings.hpp"

namespace nadir {

/// Whether a fixed cohort's density and gradient on `target` are those on the settings' CPU target.
bool agrees_with_cpu(Target target, const SamplerSettings& settings);

/// Where a run of `fits` fits in all should go. Decide once, before sharding: results repeat bit
/// for bit only on the same target.
Target choose_target(const Device& device, const SamplerSettings& settings, std::size_t fits);

}  // namespace nadir
