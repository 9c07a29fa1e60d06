// The files and reports of the Ornstein-Uhlenbeck analyses.
#pragma once

#include "host/analysis/ou/ou_recovery.hpp"
#include "host/analysis/ou/ou_simulation.hpp"
#include "host/analysis/ou/ou_study.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// This also completes draws.nc, after which the fit's draws cannot be read.
void present(const OuStudy& study, Result& result);
void present(const OuRecoveryStudy& study, Result& result);
void present(const OuSimulation& simulation, Result& result);

}  // namespace nadir
