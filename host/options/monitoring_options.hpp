// The settings of `impute`, `forecast`, `predict` with a forecaster, and `simulate cml`, validated.
#pragma once

#include "host/analysis/monitoring/forecast/predict.hpp"
#include "host/analysis/monitoring/simulate_cml.hpp"
#include "host/options/settings.hpp"

namespace nadir::monitoring {

Options read_options(const Settings& settings);
/// `scale` is the saved forecaster's.
PredictOptions read_predict_options(const Settings& settings, Scale scale);
CmlScenario read_cml_scenario(const Settings& settings);

}  // namespace nadir::monitoring
