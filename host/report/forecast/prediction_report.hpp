// The files and the pages of `predict`.
#pragma once

#include "host/analysis/forecast/prediction.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes forecasts.csv, summary.csv and the report, with a page for each patient who has curves.
void present(const Prediction& prediction, Result& result);

}  // namespace nadir
