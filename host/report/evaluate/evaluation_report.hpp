// An evaluation's files, pages and methods.
#pragma once

#include "host/analysis/evaluate/evaluate.hpp"
#include "host/report/result.hpp"

namespace nadir {

inline const std::vector<std::string> evaluation_files{
    "forecasts.csv",  "metrics.csv",     "fits.csv",        "replicates.csv", "overall.csv",
    "thresholds.csv", "differences.csv", "calibration.csv", "at_risk.csv"};

void present(const Evaluation& evaluation, Result& result);

/// As `present` left it in a shard's run.json.
StudyCohort recorded_cohort(const RunRecord& run);

}  // namespace nadir
