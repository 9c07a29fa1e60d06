// Learns a Correction: each training patient is forecast at every cycle as if new.
#pragma once

#include "host/models/forecast/correction.hpp"
#include "host/models/forecast/history_risks.hpp"

namespace nadir {

/// The patients are distinct, and in the unit of `forecast`. Its weight is 0 unless
/// cross-validation over patients shows that the curve's own forecasts can be bettered.
Correction learn_correction(const QuickModel& quick, std::span<const Patient* const> patients,
                            const ForecastSettings& forecast, const Context& context);

}  // namespace nadir
