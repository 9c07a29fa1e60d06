// What the forecast kernel is given.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/math/philox.hpp"
#include "kernels/models/population/shared.hpp"
#include "kernels/reductions/progression.hpp"

namespace nadir {

enum class ForecastMethod {
  /// One column a patient: the day of progression among simulated visits, or infinity.
  simulated_visits,
  /// Two: the first and the last time in the window at which the noiseless curve is under the
  /// threshold, or infinity. The curves are convex, so it is under it in between.
  frozen_threshold,
};

/// A patient as known at the landmark. Times are days of treatment.
struct ForecastStart {
  float landmark = 0;
  Course<float> course;
  float progressed = 0;  ///< the date, if progression is already confirmed; otherwise infinity
  float last_visit = 0;
  int first_gap = 0;  ///< the shortest of the gaps that would take the next visit past the landmark
  float frozen_threshold = 0;
};

struct ForecastView {
  int curve = 0;  ///< in the registry
  int effects = 0;
  ErrorFamily error;
  ForecastMethod method = ForecastMethod::simulated_visits;
  bool crossing =
      false;  ///< a second column for simulated visits: when the curve reaches the high line
  ProgressionRule rule;
  float horizon = 0;
  int steps = 0;  ///< the times in the window at which the frozen threshold is tried
  float detection_limit = 0;
  const float* gaps = nullptr;  ///< ascending
  int gap_count = 0;
  const ForecastStart* starts = nullptr;
  int patients = 0;

  float* values = nullptr;  ///< [chain][draw][column]
  int draws = 0;
  int columns = 0;
  std::array<int, max_effects> effect_columns{};  ///< the first patient's
  int noise_column = 0;                           ///< the first of the error family's parameters
  int forecast_column = 0;
  RandomKey key{};
  int first_draw = 0;
};

struct ForecastKernel;

}  // namespace nadir
