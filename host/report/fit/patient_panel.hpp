// One patient's values and fitted curve, for fits and forecasts alike.
#pragma once

#include <optional>

#include "host/analysis/fit/patient_curve.hpp"
#include "host/report/figure.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

enum class TimeAxis {
  days,
  calendar,  ///< for a patient whose start date is known; days otherwise
};

struct PatientView {
  ErrorScale error = ErrorScale::additive;  ///< lognormal gives a log axis
  std::optional<ProgressionRule> rule;      ///< draws the progression line
  std::optional<double> landmark;           ///< a day to mark; the progression line is frozen there
  TimeAxis time = TimeAxis::days;
  double zero_limit = 0;  ///< where a log axis shows a bare zero; without one, the axis is linear
};

/// The values, the median curve with its 95% band, and the resistant part. `cohort` names the axis.
Panel patient_panel(Patient patient, const Cohort& cohort, const PatientCurve& curve,
                    const PatientView& view);

/// "M protein (g/dL)", as far as the cohort says.
std::string value_label(const Cohort& cohort);

}  // namespace nadir
