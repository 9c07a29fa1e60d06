// What an OU posterior says of the groups: derived quantities and pairwise comparisons.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "host/diagnostics/draws.hpp"
#include "host/models/ou/ou_model.hpp"

namespace nadir {

struct PosteriorMean {
  double mean = 0;
  double sd = 0;
  double lower = 0;  ///< of the highest-density interval
  double upper = 0;
};

/// The interval is the shortest that holds `mass` of the draws, as ArviZ finds it.
PosteriorMean mean_and_hdi(std::span<const float> draws, double mass);

namespace ou_quantity {
enum : std::size_t { theta, sigma, drift_to_noise, stationary_variance, half_life, count };
inline constexpr std::array<const char*, count> names{"theta", "sigma", "drift_to_noise",
                                                      "stationary_variance", "half_life"};
/// The rest are in the same order as one of these, or the reverse.
inline constexpr std::size_t compared = 3;
}  // namespace ou_quantity

struct OuGroup {
  std::size_t patients = 0;
  std::size_t transitions = 0;
  std::array<PosteriorMean, ou_quantity::count> quantities;
  /// Of theta and sigma: 1 - posterior variance / prior variance, where the prior is normal.
  std::array<double, 2> contraction{};
  /// P(this group's quantity > that of each group).
  std::array<std::vector<double>, ou_quantity::compared> exceeds;
};

std::vector<OuGroup> compare_ou_groups(const DrawStore& store, const OuModel& model,
                                       const OuCohort& cohort, double mass);

}  // namespace nadir
