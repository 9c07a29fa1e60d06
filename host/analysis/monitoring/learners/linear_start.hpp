// The ridge forecast that trees and network both start from, and the scaling of their inputs.
#pragma once

#include <array>
#include <vector>

#include "host/analysis/monitoring/learners/inputs.hpp"
#include "host/analysis/monitoring/impute/least_squares.hpp"

namespace nadir::monitoring {

struct LinearStart {
  std::vector<float> centres;
  std::vector<float> factors;  ///< 1 / SD; 0 for a constant input
  /// Of the change from the anchor on the scaled inputs, the intercept last. Each SD is positive.
  std::array<Regression, horizons> regressions;

  static LinearStart learn(const Examples& examples, double ridge);

  /// Centres and scales. A missing input becomes the mean, and an extreme one is clipped.
  void scale(Inputs& inputs) const;
  ByHorizon forecast(const Inputs& scaled) const;
  /// Scales the inputs, and leaves as targets what the regressions miss, in units of their SDs.
  void leave_remainder(Examples& examples) const;
};

}  // namespace nadir::monitoring
