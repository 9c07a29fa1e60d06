// One patient's values and fitted curve, for fits and forecasts alike.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/models/curve_model.hpp"
#include "host/report/figure.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

/// Draws of one patient's effects, on their natural scales.
using EffectDraws = std::vector<std::array<double, max_effects>>;

/// At most `count` evenly spaced draws of the fit's recorded member number `patient`.
EffectDraws spaced_effects(const DrawStore& store, CurveKind curve, std::size_t patient,
                           std::size_t count);

enum class TimeAxis {
  days,
  calendar,  ///< for a patient whose start date is known; days otherwise
};

struct PatientView {
  CurveKind curve = CurveKind::biexponential;
  ErrorModel error = ErrorModel::additive;  ///< lognormal gives a log axis
  std::optional<ProgressionRule> rule;      ///< draws the progression line
  std::optional<double> landmark;           ///< a day to mark; the progression line is frozen there
  std::optional<double> until;              ///< the last day drawn, if not that of the last visit
  TimeAxis time = TimeAxis::days;
};

/// The values, the median curve with its 95% band, and the resistant part. `cohort` names the axis.
Panel patient_panel(const Patient& patient, const Cohort& cohort, const EffectDraws& draws,
                    const PatientView& view);

/// "M protein (g/dL)", as far as the cohort says.
std::string value_label(const Cohort& cohort);

}  // namespace nadir
