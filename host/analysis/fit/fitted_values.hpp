// Each value of a cohort beside what the fitted model makes of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "host/engine/context.hpp"
#include "host/models/curve_posterior.hpp"

namespace nadir {

/// An outlier is a value that the usual noise does not explain. False zeros and Student tails are
/// in a model to absorb such values, so they excuse no zero, and no value that is out by `ratio`.
struct OutlierRule {
  double false_alarm =
      0;  ///< the chance that the usual noise puts any value of a cohort as far out
  double ratio = 0;
};

struct FittedRow {
  std::size_t patient = 0;
  Visit visit;
  double fitted = 0;      ///< the posterior median of the patient's curve
  double population = 0;  ///< the curve of the typical patient with these covariates
  /// The curve in one posterior draw, and the quantile residual from it. If the model is right,
  /// such residuals are independent and standard normal; those from `fitted` would be too small.
  double drawn = 0;
  double residual = 0;
  double expected = 0;  ///< `fitted`, unless an outlier has bent that: then the curve without it
  double distance = 0;  ///< from that curve, in the error's scale
  bool outlier = false;
};

/// In the order of the members and their visits. Curves are taken from every one of `draws`, which
/// should be few, and the typical patient from `population`.
std::vector<FittedRow> fitted_rows(const CurveFit& fit, const DrawStore& draws,
                                   std::span<const Population> population, const OutlierRule& rule,
                                   std::uint64_t seed, const Context& context);

/// Gives `take` each visit's values as [chain][draw], measured again in every posterior draw. One
/// under the visit's limit, or else the cohort's usual limit, is recorded as the data record such.
void posterior_predictive(const Cohort& cohort, const ModelSpec& model, const DrawStore& draws,
                          std::uint64_t seed,
                          const std::function<void(std::span<const float>)>& take);

}  // namespace nadir
