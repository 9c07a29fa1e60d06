// A simulated trial as the settings describe it, and its three files.
#pragma once

#include "host/models/simulate.hpp"

namespace nadir {

class Result;
class Settings;

struct SimulatedTrial {
  Simulation simulation;
  ProgressionRule rule;
  Design covariates;  ///< 0 or 1
  SimulatedCohort simulated;
};

SimulatedTrial simulate_trial(CurveKind curve, const Settings& settings);

/// Writes measurements.csv, patients.csv, truth.csv and the report.
void write_trial(const SimulatedTrial& trial, Result& result);

}  // namespace nadir
