// `recover ou`: how well each estimator finds known parameters on a cohort's own schedules.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "host/analysis/ou/ou_estimators.hpp"
#include "host/report/result.hpp"

namespace nadir {

namespace ou_method {
enum : std::size_t { bayes, likelihood, moments, imputed_moments, gap_aware_moments, count };
/// As the leukaemia paper names them.
inline constexpr std::array<const char*, count> names{"Bayesian", "MLE", "MoM", "MoM (imputed)",
                                                      "MoM (gap-aware)"};
}  // namespace ou_method

struct OuRecovery {
  std::size_t scenario = 0;
  OuTriple truth{};
  OuSeries series;  ///< simulated, with the id of the patient whose schedule it has
  /// Empty where the method does not apply to so many points.
  std::array<std::optional<OuEstimate>, ou_method::count> estimates;
};

/// Reads the schedules, runs the study, and fills in the result.
void recover_ou(const std::filesystem::path& data, const Settings& settings, Result& result);

/// Writes estimates.csv and performance.csv, and the report's findings and sections.
void describe_ou_recovery(const std::vector<OuRecovery>& runs, const Settings& settings,
                          Result& result);

}  // namespace nadir
