// The options of the analyses of a curve model: `fit`, `survival` and `simulate`.
#pragma once

#include "host/analysis/fit/fit_curve.hpp"
#include "host/analysis/simulate/simulated_trial.hpp"
#include "host/analysis/survival/survival.hpp"
#include "host/options/settings.hpp"

namespace nadir {

ShownPatients read_shown_patients(const Settings& settings);
FitOptions read_fit_options(const Settings& settings, const CurveSpec& curve);

SurvivalOptions read_survival_options(const Settings& settings);

TrialOptions read_trial_options(const Settings& settings, const CurveSpec& curve);

}  // namespace nadir
