// The monitoring study in an evaluation's report.
#pragma once

#include "host/analysis/evaluate/evaluate.hpp"
#include "host/report/report.hpp"

namespace nadir {

/// Adds its section and its methods, if the evaluation has such a study.
void add_monitoring_study(Report& report, const Evaluation& evaluation);

}  // namespace nadir
