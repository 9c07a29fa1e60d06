// The [survival] settings, validated.
#pragma once

#include "host/analysis/survival/survival.hpp"
#include "host/options/settings.hpp"

namespace nadir {

SurvivalOptions read_survival_options(const Settings& settings);

}  // namespace nadir
