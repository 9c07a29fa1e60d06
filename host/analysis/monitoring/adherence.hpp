// Adherence from dispensing records: CMA9 (Dima and Dediu 2017).
#pragma once

#include <vector>

namespace nadir::monitoring {

struct Dispensing {
  double time = 0;  ///< days since the start of treatment
  double days_supplied = 0;
};

/// One patient's dispensings.
class Supply {
 public:
  explicit Supply(std::vector<Dispensing> dispensings);

  /// The interval from one dispensing to the next, or to `follow_up_end`, has the ratio of the days
  /// in hand to its length, at most 1. This is the mean ratio over the days from `from` to `to`
  /// that lie in some interval, and NaN if none does.
  double cma9(double from, double to, double follow_up_end) const;

 private:
  std::vector<Dispensing> dispensings_;  // by time
  std::vector<double> in_hand_;          // days of drug just after each, with the carry-over
};

}  // namespace nadir::monitoring
