// Reading an OU fit's draws, and the interval that the study reports.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "host/inference/draws.hpp"

namespace nadir {

/// One element of a variable: each chain's draws, one chain after another.
std::vector<float> pooled_draws(const DrawStore& store, std::string_view variable,
                                std::size_t element = 0);

/// `count` of those, evenly spaced; there must be that many.
std::vector<float> spaced_draws(const DrawStore& store, std::string_view variable,
                                std::size_t element, std::size_t count);

struct PosteriorMean {
  double mean = 0;
  double sd = 0;
  double lower = 0;  ///< of the highest-density interval
  double upper = 0;
};

/// The interval is the shortest that holds `mass` of the draws, as ArviZ finds it.
PosteriorMean mean_and_hdi(std::span<const float> draws, double mass);

}  // namespace nadir
