// Where a trial's true values fall among the draws of its fit.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "host/analysis/calibrate/experiment.hpp"
#include "host/analysis/long_run/checkpoint.hpp"
#include "host/engine/batch.hpp"

namespace nadir {

/// Every shared parameter, and the effects and coefficients of a few patients and covariates.
std::vector<std::size_t> ranked_columns(const DrawLayout& layout, const Parameters& truth,
                                        const RankingPlan& plan);

struct RankedValue {
  std::size_t rank = 0;  ///< how many of the thinned draws lie below the truth
  double truth = 0;
  Summary posterior;  ///< of the log-likelihood, only its name
};

/// What is kept of one simulation.
struct RankedTrial {
  std::vector<RankedValue> values;
  bool converged = false;
  std::size_t draws = 0;  ///< of all chains
  std::size_t divergences = 0;
  std::string sampler;
  std::string shortfall;

  /// For a journal, and back.
  UnitRows rows() const;
  static RankedTrial from_rows(const UnitRows& rows);
};

/// The fit's verdict must be on `ranked_columns`. `random` breaks ties.
RankedTrial rank_trial(const Trial& trial, const FitResult& fit, const RankingPlan& plan,
                       Random random);

}  // namespace nadir
