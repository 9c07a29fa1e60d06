// The numbers of a progression rule, as both host and kernels read them.
#pragma once

#include <limits>

namespace nadir {

/// Values are in the data's own unit, and times are days of treatment.
struct ProgressionRule {
  enum class Kind {
    rise,              ///< high: at least `rise` above the nadir and `ratio` times it
    loss_of_response,  ///< high: above `level`, after a value at or below it
  };
  /// Which of the consecutive high values gives progression its date.
  enum class Dating { first, last };
  enum class Nadir {
    lowest,
    confirmed,  ///< the least of the baseline and of the larger of each two consecutive values
  };
  /// What a result "<L" counts as.
  enum class BelowLimit {
    zero,
    limit,    ///< L for the nadir; it is never high
    present,  ///< likewise, but it is above 0: a lesion too small to measure
  };
  /// Which of a patient's records are read.
  enum class Records {
    from_baseline,  ///< values and partial sums, as reported
    as_fitted,      ///< all the curve's values, as its model takes them
  };

  Kind kind = Kind::rise;
  double rise = 0;
  double ratio = 1;
  /// From this nadir up, a rise of `large_rise` is high as well.
  double large_nadir = std::numeric_limits<double>::infinity();
  double large_rise = 0;
  double level = 0;
  int high_values = 1;  ///< in a row, to confirm progression
  Dating dating = Dating::last;
  double confirm_after = 0;    ///< the least time from the first of those to the last
  double flare_until = 0;      ///< no value up to this day is high
  bool rise_exceeded = false;  ///< a rise of exactly `rise` is not high
  bool reappearance = false;   ///< after a nadir of 0, any value above 0 is high
  Nadir nadir = Nadir::lowest;
  BelowLimit below_limit = BelowLimit::limit;
  Records records = Records::from_baseline;

  bool operator==(const ProgressionRule&) const = default;
};

}  // namespace nadir
