// When training has stopped helping held-out patients.
#pragma once

#include "host/analysis/monitoring/options.hpp"

namespace nadir::monitoring {

/// A step is a round of boosting or an epoch. Without a least gain, large cohorts would train ever
/// longer for improvements too small to matter.
class EarlyStop {
 public:
  EarlyStop(StopOptions options, double untrained_error)
      : options_(options), best_error_(untrained_error) {}

  bool done() const { return steps_ >= options_.steps || steps_ - best_ >= options_.patience; }
  int steps() const { return steps_; }
  int best() const { return best_; }

  /// Takes the error after one more step, and says whether that step is now the best.
  bool improved(double error) {
    ++steps_;
    if (!(error < (1 - options_.min_gain) * best_error_)) return false;
    best_error_ = error;
    best_ = steps_;
    return true;
  }

 private:
  StopOptions options_;
  double best_error_;
  int steps_ = 0;
  int best_ = 0;
};

}  // namespace nadir::monitoring
