// What is derived from an OU posterior: each patient's predicted path, its scores beside naive
// predictions, and quantities and comparisons of the groups.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "host/core/statistics.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/engine/context.hpp"
#include "host/models/ou/ou_model.hpp"
#include "kernels/models/ou/predictive.hpp"

namespace nadir {

/// One prediction a visit. At the first, from which every path starts, it is the value itself.
using OuPath = std::vector<OuPrediction>;

/// From at most `draws` of the store's, evenly spaced. Bands hold `mass`.
std::vector<OuPath> predict_ou_paths(const Backend& backend, const DrawStore& store,
                                     const OuModel& model, const OuCohort& cohort, int draws,
                                     double mass, const Context& context = {});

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

/// The constant is the cohort's mean of the values that follow another.
namespace ou_score {
enum : std::size_t {
  rmse,
  coverage,
  r2,
  log_likelihood,
  width,
  rmse_constant,
  rmse_first_value,  ///< the last value that a path has seen, carried forward
  one_step_rmse,
  one_step_constant,
  one_step_last_value,
  count
};
inline constexpr std::array<const char*, count> names{"rmse",
                                                      "coverage",
                                                      "r2",
                                                      "log_likelihood",
                                                      "width",
                                                      "rmse_constant",
                                                      "rmse_first_value",
                                                      "one_step_rmse",
                                                      "one_step_constant",
                                                      "one_step_last_value"};
/// The first this many are correlated with each other.
inline constexpr std::size_t correlated = 5;
}  // namespace ou_score

/// R^2 is NaN where the values scored do not vary.
using OuScores = std::array<double, ou_score::count>;

enum class FirstValue { skipped, scored };

struct OuCheckSettings {
  double mass = 0.95;
  FirstValue first = FirstValue::skipped;
  int draws = 0;
  int resamples = 0;
  std::uint64_t seed = 0;
};

/// Over the patients for whom the score is defined. One patient gives no interval.
struct MeanScore {
  std::size_t patients = 0;
  double mean = undefined;
  double median = undefined;
  double lower = undefined;
  double upper = undefined;
};
using MeanScores = std::array<MeanScore, ou_score::count>;

struct OuChecks {
  std::vector<OuScores> patients;
  std::vector<MeanScores> groups;
  MeanScores cohort;
  /// Spearman's, over the patients who have both.
  std::array<std::array<double, ou_score::correlated>, ou_score::correlated> correlations{};
  /// One-step errors over all transitions: of the model, the constant and the last value.
  std::array<double, 3> pooled_rmse{};
};

OuChecks check_ou_paths(const OuCohort& cohort, const std::vector<OuPath>& paths,
                        const OuCheckSettings& settings);

}  // namespace nadir
