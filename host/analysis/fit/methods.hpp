// A curve model in words.
#pragma once

#include <string>

#include "host/models/curve_posterior.hpp"

namespace nadir {

/// "log(-rho_s)", "logit(pi_r)" or the like: an effect on the scale where it is normal.
std::string transformed_name(const std::string& effect);

/// Sentences for a methods paragraph: the data, the curve, the error, the priors and covariates.
std::string curve_methods(const Cohort& cohort, const CurveFit& fit);

}  // namespace nadir
