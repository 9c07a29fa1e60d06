// Simulation-based calibration: simulate from the prior, fit, and rank the truth among the draws.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/calibrate/experiment.hpp"
#include "host/analysis/long_run/long_run.hpp"

namespace nadir {

inline const std::vector<std::string> calibration_files{"ranks.csv", "calibration.csv",
                                                        "estimates.csv", "fits.csv"};

/// The settings of the fits: these, changed by calibrate.fit_config.
Settings fitted_settings(Settings settings);

/// Runs calibrate.simulations of each experiment in turn, each a unit of a long run.
ExitStatus run_calibration(Result& result, const Settings& settings,
                           const std::vector<Experiment>& experiments);

void conclude_calibration(Result& result, const Settings& settings, const FinishedUnits& units);

}  // namespace nadir
