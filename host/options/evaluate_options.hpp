// The [evaluate] settings and all else that an evaluation takes, validated.
#pragma once

#include "host/analysis/evaluate/options.hpp"
#include "host/options/settings.hpp"

namespace nadir {

EvaluateOptions read_evaluate_options(const Settings& settings);

}  // namespace nadir
