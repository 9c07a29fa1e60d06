// A curve fit's predictive check: whether the data look like data from the fitted model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/fit/fitted_values.hpp"
#include "host/core/statistics.hpp"
#include "host/engine/context.hpp"
#include "host/models/curve_posterior.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

/// One entry a bin of time.
struct CheckedStatistic {
  std::vector<double> observed;
  std::vector<Interval> simulated;  ///< where 90% of the simulated cohorts put it
};

/// Rows of about equal number, by their time or by their curve's value.
struct RowBin {
  Interval span;  ///< the least, the median and the greatest
  double rows = 0;
  double mean = 0;    ///< of their residuals
  double spread = 0;  ///< the root mean square
};

std::vector<RowBin> residuals_by_time(std::span<const FittedRow> rows);
std::vector<RowBin> residuals_by_curve(std::span<const FittedRow> rows);

struct PredictiveRule {
  std::size_t simulations = 0;  ///< 0 for no check
  double false_alarm = 0;       ///< at most this share of right models fail
  double tolerance = 0;         ///< a statistic of the residuals this near its ideal always passes
};

/// One statistic in one bin.
struct Comparison {
  std::string statistic;  ///< "median value (g/L)"
  std::string where;      ///< "over days 28 to 56"
  double observed = 0;
  double simulated = 0;
  double p_value = 1;
};

struct PredictiveCheck {
  std::size_t patients = 0;  ///< of a large cohort, only some
  std::size_t simulations = 0;
  ProgressionRule stop;      ///< at which every series is cut
  std::vector<double> days;  ///< the median of each bin
  CheckedStatistic p10, p50, p90;
  std::optional<CheckedStatistic> percent_censored;  ///< if any value is censored
  std::size_t comparisons = 0;
  std::vector<Comparison> failures;  ///< worst first
};

/// Percentiles of the values over time, against those of new patients simulated on the same visits.
/// Patients leave trials when they progress, so observed and simulated series are both cut there:
/// by `rule`, or without one by a rule in terms of the model's scale s. The residuals are checked
/// too, since differences between patients hide a wrong error or curve from the percentiles.
PredictiveCheck predictive_check(const Cohort& cohort, const CurveFit& fit, const DrawStore& draws,
                                 std::span<const FittedRow> rows,
                                 const std::optional<ProgressionRule>& rule,
                                 const PredictiveRule& options, std::uint64_t seed,
                                 const Context& context);

}  // namespace nadir
