// The files and the report of a simulated trial.
#pragma once

#include "host/analysis/simulate/simulated_trial.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes measurements.csv, patients.csv and truth.csv.
void present(const SimulatedTrial& trial, Result& result);

}  // namespace nadir
