// The numbers of a curve fit's visual predictive check.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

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

struct PredictiveCheck {
  std::size_t patients = 0;  ///< of a large cohort, only some
  std::size_t simulations = 0;
  ProgressionRule stop;      ///< at which every series is cut
  std::vector<double> days;  ///< the median of each bin
  CheckedStatistic p10, p50, p90;
  std::optional<CheckedStatistic> percent_censored;  ///< if any value is censored
};

/// Percentiles of the values over time, against those of new patients simulated on the same visits.
/// Patients leave trials when they progress, so observed and simulated series are both cut there:
/// by `rule`, or without one by a rule in terms of the model's scale s.
PredictiveCheck predictive_check(const Cohort& cohort, const CurveFit& fit, const DrawStore& draws,
                                 const std::optional<ProgressionRule>& rule,
                                 std::size_t simulations, std::uint64_t seed,
                                 const Context& context);

}  // namespace nadir
