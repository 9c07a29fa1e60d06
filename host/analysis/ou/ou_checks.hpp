// Scores of the predicted paths, for each patient and group, beside naive predictions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/core/statistics.hpp"
#include "host/models/ou/ou_paths.hpp"

namespace nadir {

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
