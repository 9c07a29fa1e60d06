// `recover ou`: estimators of one series' mu, theta and sigma, and how well each finds known
// values on a cohort's own schedules.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/analysis/ou/ou_cohort.hpp"
#include "host/core/statistics.hpp"
#include "host/engine/context.hpp"
#include "host/engine/sampler_settings.hpp"
#include "host/models/ou/ou_model.hpp"

namespace nadir {

/// mu, theta, sigma.
using OuTriple = std::array<double, 3>;
inline constexpr std::array<const char*, 3> ou_triple_names{"mu", "theta", "sigma"};
inline constexpr OuTriple undefined_triple{undefined, undefined, undefined};

struct OuEstimate {
  OuTriple value = undefined_triple;
  std::string fault;  ///< why it is not reliable; empty if it is
  OuTriple lower = undefined_triple;
  OuTriple upper = undefined_triple;
};

struct OuLikelihoodSearch {
  struct Range {
    double min = 0;
    double max = 0;
  };

  Range mu;
  Range rates;  ///< of theta and sigma
  double first_theta = 0;
  double least_first_sigma = 0;
  double jitter = 0;
};

inline constexpr const char* ou_unidentified = "unidentified";

/// By L-BFGS-B, given the first value. Two points give `ou_unidentified` and wherever it stopped.
OuEstimate ou_maximum_likelihood(const OuSeries& series, const OuLikelihoodSearch& search);

/// The leukaemia paper's, which takes every gap for one year. It needs three points.
OuEstimate ou_moments(const OuSeries& series);

/// The same for two points, after adding the fitted mean at their midpoint.
OuEstimate ou_imputed_moments(const OuSeries& series, const OuEstimate& maximum_likelihood);

/// Matches the lag-one products to their expectation over the real gaps. It needs three points.
OuEstimate ou_gap_aware_moments(const OuSeries& series);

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
