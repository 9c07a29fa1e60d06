// The [calibrate] settings and all else that a calibration takes, validated.
#pragma once

#include "host/analysis/calibrate/options.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// For a curve: the settings with calibrate.instead in place of the defaults for fitting.
Settings with_calibration_priors(Settings settings, const CurveSpec& curve);

/// The file that calibrate.schedule names, unless it names a built-in schedule.
std::optional<std::string> schedule_file(const Settings& settings);

/// `model` names a curve or an OU model. The fits' settings are changed by calibrate.fit_config.
/// Throws InputError for a model that has no prior free of the data.
CalibrateOptions read_calibrate_options(const Settings& settings, const std::string& model);

/// For a run of this many designs.
CalibrationPlan read_calibration_plan(const Settings& settings, std::size_t designs = 1);

}  // namespace nadir
