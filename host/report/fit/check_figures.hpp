// Figures that set a fitted model against its data.
#pragma once

#include "host/analysis/fit/fit_curve.hpp"
#include "host/report/figure.hpp"

namespace nadir {

/// The fit must have a check.
Figure predictive_check_figure(const CurveFitResult& fit);
/// Residuals against time and fitted value, and observed against fitted.
Figure residuals_figure(const CurveFitResult& fit);

}  // namespace nadir
