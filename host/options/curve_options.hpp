// The options of `fit`, `survival`, `simulate`, `predict`, `evaluate` and `calibrate`, validated.
#pragma once

#include "host/analysis/calibrate/experiment.hpp"
#include "host/analysis/evaluate/study.hpp"
#include "host/analysis/fit/fit_curve.hpp"
#include "host/analysis/forecast/prediction.hpp"
#include "host/analysis/simulate/simulated_trial.hpp"
#include "host/analysis/survival/survival.hpp"
#include "host/options/settings.hpp"

namespace nadir {

ShownPatients read_shown_patients(const Settings& settings);
FitOptions read_fit_options(const Settings& settings, const CurveSpec& curve);
SurvivalOptions read_survival_options(const Settings& settings);
TrialOptions read_trial_options(const Settings& settings, const CurveSpec& curve);

RuleOptions read_rule_options(const Settings& settings);
ForecastOptions read_forecast_options(const Settings& settings);

/// For SavedModel::rule_settings: those given by the user or by --published.
std::string given_rule_settings(const Settings& settings);
/// Gives `settings` those that the model was fitted with, unless the user has given others.
void inherit_rule_settings(Settings& settings, const SavedModel& model);

/// Call `inherit_rule_settings` first.
PredictOptions read_predict_options(const Settings& settings);

EvaluateOptions read_evaluate_options(const Settings& settings);

/// Those of the fits: as changed by calibrate.fit_config.
Settings fitted_settings(Settings settings);
/// For a curve: the settings with calibrate.instead in place of the defaults for fitting.
Settings with_calibration_priors(Settings settings, const CurveSpec& curve);

/// The file that calibrate.schedule names, unless it names a built-in schedule.
std::optional<std::string> schedule_file(const Settings& settings);

/// `model` names a curve or an OU model. Throws InputError if it has no prior free of the data.
CalibrateOptions read_calibrate_options(const Settings& settings, const std::string& model);

/// For a run of this many designs.
CalibrationPlan read_calibration_plan(const Settings& settings, std::size_t designs = 1);

}  // namespace nadir
