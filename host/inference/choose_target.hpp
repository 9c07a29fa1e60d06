// The check that a GPU passes before it is trusted.
#pragma once

#include "host/inference/sampler_settings.hpp"

namespace nadir {

/// Whether a fixed cohort's density and gradient on `target` are those on the settings' CPU target.
bool agrees_with_cpu(Target target, const SamplerSettings& settings);

}  // namespace nadir
