// The [progression], [relapse] and [predict] settings, validated.
#pragma once

#include "host/analysis/forecast/forecaster.hpp"
#include "host/options/settings.hpp"

namespace nadir {

RuleOptions read_rule_options(const Settings& settings);
ForecastOptions read_forecast_options(const Settings& settings);

}  // namespace nadir
