// The posterior of one patient's curve, for fits and forecasts alike.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "host/core/statistics.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/models/curve_model.hpp"

namespace nadir {

/// Draws of one patient's effects, on their natural scales.
using EffectDraws = std::vector<std::array<double, max_effects>>;

/// At most `count` evenly spaced draws of the fit's recorded member number `patient`.
EffectDraws spaced_effects(const DrawStore& store, CurveKind curve, std::size_t patient,
                           std::size_t count);

struct PatientCurve {
  double until = 0;               ///< the last day
  std::vector<double> days;       ///< from the start of treatment
  std::vector<Interval> fitted;   ///< the median and the 95% interval, without measurement error
  std::vector<double> resistant;  ///< the median, had the sensitive cells died at once
};

PatientCurve patient_curve(CurveKind curve, const EffectDraws& draws, double until);

}  // namespace nadir
