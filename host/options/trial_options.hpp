// The [simulate.curve] settings, validated.
#pragma once

#include "host/analysis/simulate/simulated_trial.hpp"
#include "host/options/settings.hpp"

namespace nadir {

TrialOptions read_trial_options(const Settings& settings, CurveKind curve);

}  // namespace nadir
