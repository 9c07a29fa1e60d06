// The files and the report of a survival study.
#pragma once

#include "host/analysis/survival/survival.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes effects.csv, curves.csv, cox.csv, tests.csv and summary.csv.
void present(const Survival& study, Result& result);

}  // namespace nadir
