// The visual predictive check of a curve fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "host/models/curve_posterior.hpp"
#include "host/report/figure.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

/// Percentiles of the values over time, against those of new patients simulated on the same visits.
/// Patients leave trials when they progress, so observed and simulated series are both cut there:
/// by `rule`, or without one by a rule in terms of the model's scale s.
Figure visual_predictive_check(const Cohort& cohort, const CurveFit& fit, const DrawStore& draws,
                               const std::optional<ProgressionRule>& rule, std::size_t simulations,
                               std::uint64_t seed);

}  // namespace nadir
