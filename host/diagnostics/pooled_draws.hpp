// One column of a fit's draws, with its chains taken together.
#pragma once

#include <cstddef>
#include <vector>

#include "host/diagnostics/draws.hpp"

namespace nadir {

/// Each chain's draws, one chain after another.
std::vector<float> pooled_draws(const DrawStore& store, std::size_t column);

/// At most `count` of those, evenly spaced.
std::vector<double> spaced_draws(const DrawStore& store, std::size_t column, std::size_t count);

}  // namespace nadir
