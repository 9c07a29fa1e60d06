// The [input], [patients], [covariates] and [limits] settings, validated.
#pragma once

#include "host/data/covariates.hpp"
#include "host/options/settings.hpp"

namespace nadir {

InputOptions read_input_options(const Settings& settings);
CovariateOptions read_covariate_options(const Settings& settings);

}  // namespace nadir
