// The posterior of one patient's curve, for fits and forecasts alike.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "host/core/statistics.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/models/population.hpp"

namespace nadir {

/// Draws of one patient's effects, on their natural scales.
using EffectDraws = std::vector<Effects>;

/// At most `count` evenly spaced draws of the fit's recorded member number `patient`.
EffectDraws spaced_effects(const DrawStore& store, const CurveSpec& curve, std::size_t patient,
                           std::size_t count);

struct PatientCurve {
  double until = 0;              ///< the last day
  std::vector<double> days;      ///< from the start of treatment
  std::vector<Interval> fitted;  ///< the median and the 95% interval, without measurement error
  std::vector<double>
      resistant;  ///< the median, had the sensitive cells died at once; empty without such cells
};

PatientCurve patient_curve(const CurveSpec& curve, const EffectDraws& draws, double until);

}  // namespace nadir
