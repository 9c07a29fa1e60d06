// The posterior mean and the highest-density interval, which the OU study reports.
#pragma once

#include <span>

namespace nadir {

struct PosteriorMean {
  double mean = 0;
  double sd = 0;
  double lower = 0;  ///< of the highest-density interval
  double upper = 0;
};

/// The interval is the shortest that holds `mass` of the draws, as ArviZ finds it.
PosteriorMean mean_and_hdi(std::span<const float> draws, double mass);

}  // namespace nadir
