// A calibration's files, pages and methods.
#pragma once

#include "host/analysis/calibrate/calibrate.hpp"
#include "host/report/result.hpp"

namespace nadir {

inline const std::vector<std::string> calibration_files{"ranks.csv", "calibration.csv",
                                                        "estimates.csv", "fits.csv"};

void present(const Calibration& calibration, Result& result);

/// As `present` left them in a shard's run.json.
CalibrationDesigns recorded_designs(const RunRecord& run);

}  // namespace nadir
