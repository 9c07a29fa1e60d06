// Where each true value ranks among its fit's draws, and running totals of that. Uniformity is
// tested with simultaneous bands for the ECDF (Säilynoja, Bürkner and Vehtari 2022).
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "host/analysis/calibrate/experiment.hpp"
#include "host/analysis/long_run/long_run.hpp"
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

/// Entry r bounds the number of ranks that are at most r, both ends included.
struct EcdfBand {
  std::vector<std::size_t> lower;
  std::vector<std::size_t> upper;
};

/// The band that the ECDF of `sample` uniform ranks, each one of `values` values, leaves anywhere
/// with a probability of at most `false_alarm`.
EcdfBand simultaneous_band(std::size_t sample, std::size_t values, double false_alarm);

/// The least `false_alarm` at which these ranks leave the band. Entry r counts the ranks equal to
/// r.
double uniformity_p_value(std::span<const std::size_t> counts);

/// One variable over the simulations of one design.
class VariableTally {
 public:
  VariableTally(std::string name, std::size_t draws) : name_(std::move(name)), counts_(draws + 1) {}

  void add(const RankedValue& value);

  const std::string& name() const { return name_; }
  std::size_t simulations() const { return simulations_; }
  /// Of each rank.
  const std::vector<std::size_t>& counts() const { return counts_; }

  /// The share of ranks in the central `mass` of their range.
  double rank_coverage(double mass) const;
  /// How often the 95% interval held the truth, and its mean width.
  double coverage() const { return average(covered_); }
  double width() const { return average(widths_); }
  /// Of the posterior mean.
  double bias() const { return average(errors_); }
  double rmse() const;
  /// 1 - mean posterior variance / prior variance.
  double contraction() const;
  /// How ranks that are not uniform depart: "too high", "too narrow", ...
  std::string departure() const;

 private:
  double average(double sum) const { return sum / static_cast<double>(simulations_); }

  std::string name_;
  std::vector<std::size_t> counts_;
  std::size_t simulations_ = 0;
  double covered_ = 0;
  double widths_ = 0;
  double errors_ = 0;
  double squared_errors_ = 0;
  double variances_ = 0;
  double mean_of_means_ = 0;
  double squares_of_means_ = 0;  ///< about their mean
};

struct DesignTally {
  double size = 0;
  double visits = 0;
  double noise = 0;
  std::vector<VariableTally> variables;

  /// "50 patients, 24 visits, noise 0.1".
  std::string label() const;
};

}  // namespace nadir
