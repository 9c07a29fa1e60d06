// The [sampler] and [convergence] settings, validated.
#pragma once

#include "host/engine/context.hpp"
#include "host/engine/sampler_settings.hpp"
#include "host/options/settings.hpp"

namespace nadir {

SamplerSettings read_sampler_settings(const Settings& settings);

/// With the device and the threads that the settings ask for, and nothing else.
Context read_context(const Settings& settings);

}  // namespace nadir
