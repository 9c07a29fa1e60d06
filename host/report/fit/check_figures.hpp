// Figures that set a fitted model against its data.
#pragma once

#include "host/analysis/fit/predictive_check.hpp"
#include "host/report/figure.hpp"

namespace nadir {

Figure predictive_check_figure(const PredictiveCheck& check, const Cohort& cohort,
                               ErrorScale error);

}  // namespace nadir
