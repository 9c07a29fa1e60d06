// Dual averaging of a step size (Hoffman and Gelman 2014, algorithm 5), with their constants.
#pragma once

#include <cmath>

#include "kernels/math/lane.hpp"

namespace nadir {

class DualAveraging {
 public:
  /// Shrinks towards `step` itself and not ten times it, since `step` is already a fair guess.
  NADIR_INLINE DualAveraging(double step, double target_acceptance)
      : target_(target_acceptance), centre_(std::log(step)), average_(centre_) {}

  /// Returns the step to try next.
  NADIR_INLINE double update(double acceptance) {
    constexpr double shrinkage = 0.05;
    constexpr double delay = 10;
    ++count_;
    shortfall_ += target_ - acceptance;
    const double root = std::sqrt(count_);
    const double log_step = centre_ - root / shrinkage * shortfall_ / (count_ + delay);
    average_ += (log_step - average_) / (root * std::sqrt(root));
    return bounded(std::exp(log_step));
  }

  /// The step to keep.
  NADIR_INLINE double settled() const { return bounded(std::exp(average_)); }

  /// A chain that cannot move must not drive its step to 0, from which there is no way back.
  NADIR_INLINE static double bounded(double step) { return lane::clamp(step, 1e-15, 1e15); }

 private:
  double target_;
  double centre_;
  double average_;
  double shortfall_ = 0;
  double count_ = 0;
};

}  // namespace nadir
