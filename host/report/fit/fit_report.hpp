// The files and the report of a curve fit.
#pragma once

#include "host/analysis/fit/fit_curve.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes summary.csv, fitted.csv and model.nc, and completes draws.nc if the draws went there.
void present(const CurveFitResult& fit, Result& result);

}  // namespace nadir
