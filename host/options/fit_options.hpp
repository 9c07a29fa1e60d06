// The options of `fit`.
#pragma once

#include "host/analysis/fit/fit_curve.hpp"
#include "host/options/settings.hpp"

namespace nadir {

ShownPatients read_shown_patients(const Settings& settings);
FitOptions read_fit_options(const Settings& settings, CurveKind curve);

}  // namespace nadir
