// `recover ou`: how well each estimator finds known parameters on a cohort's own schedules.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/analysis/ou/ou_cohort.hpp"
#include "host/analysis/ou/ou_estimators.hpp"
#include "host/engine/context.hpp"
#include "host/engine/sampler_settings.hpp"

namespace nadir {

namespace ou_method {
enum : std::size_t { bayes, likelihood, moments, imputed_moments, gap_aware_moments, count };
/// As the leukaemia paper names them.
inline constexpr std::array<const char*, count> names{"Bayesian", "MLE", "MoM", "MoM (imputed)",
                                                      "MoM (gap-aware)"};
}  // namespace ou_method

/// What becomes of a maximum-likelihood estimate from two points, when errors are counted.
enum class Unidentified { skipped, scored };

struct OuRecoveryOptions {
  OuModel model;  ///< of a lone series
  OuLikelihoodSearch search;
  double mass = 0;  ///< of the Bayesian intervals
  SamplerSettings sampler;
  OuCohortOptions cohort;
  std::vector<OuTriple> scenarios;
  std::uint32_t simulations = 0;  ///< of each scenario
  Unidentified unidentified = Unidentified::skipped;
};

struct OuRecovery {
  std::size_t scenario = 0;
  OuTriple truth{};
  OuSeries series;  ///< simulated, with the id of the patient whose schedule it has
  /// Empty where the method does not apply to so many points.
  std::array<std::optional<OuEstimate>, ou_method::count> estimates;
};

struct OuRecoveryStudy {
  OuRecoveryOptions options;
  std::vector<Source> sources;
  std::vector<OuRecovery> runs;  ///< by scenario
  ResultTable performance;       ///< over all the scenarios, and then for each
  Findings findings;
};

/// Simulates series at the visit times of `data`, and fits each by every method.
OuRecoveryStudy recover_ou(const Dataset& data, const OuRecoveryOptions& options,
                           const Context& context = {});

/// NaN if it is skipped.
double scored_value(const OuEstimate& estimate, std::size_t parameter, Unidentified unidentified);

struct EstimatorErrors {
  std::size_t total = 0;
  std::size_t reliable = 0;
  std::vector<double> errors;   ///< of the finite estimates
  std::vector<double> covered;  ///< 100 or 0, of those with an interval
};

EstimatorErrors estimator_errors(std::span<const OuRecovery> runs, std::size_t method,
                                 std::size_t parameter, Unidentified unidentified);

}  // namespace nadir
