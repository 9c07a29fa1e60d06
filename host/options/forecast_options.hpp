// The [progression], [relapse] and [predict] settings, validated.
#pragma once

#include "host/analysis/forecast/prediction.hpp"
#include "host/options/settings.hpp"

namespace nadir {

RuleOptions read_rule_options(const Settings& settings);
ForecastOptions read_forecast_options(const Settings& settings);

/// For SavedModel::rule_settings: those given by the user or by --published.
std::string given_rule_settings(const Settings& settings);
/// Gives `settings` those that the model was fitted with, unless the user has given others.
void inherit_rule_settings(Settings& settings, const SavedModel& model);

/// Call `inherit_rule_settings` first.
PredictOptions read_predict_options(const Settings& settings);

}  // namespace nadir
