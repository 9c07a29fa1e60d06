// Estimates of one series' mu, theta and sigma by maximum likelihood and by moments.
#pragma once

#include <array>
#include <string>

#include "host/core/statistics.hpp"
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

}  // namespace nadir
