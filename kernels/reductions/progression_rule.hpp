// The numbers of a progression rule, as both host and kernels read them.
#pragma once

#include <limits>

namespace nadir {

/// Values are in the data's own unit.
struct ProgressionRule {
  enum class Kind {
    rise,              ///< high: at least `rise` above the nadir and `ratio` times it
    loss_of_response,  ///< high: above `level`, after a value at or below it
  };
  /// Which of the consecutive high values gives progression its date.
  enum class Dating { first, last };

  Kind kind = Kind::rise;
  double rise = 0;
  double ratio = 1;
  /// From this nadir up, a rise of `large_rise` is high as well.
  double large_nadir = std::numeric_limits<double>::infinity();
  double large_rise = 0;
  double level = 0;
  int high_values = 1;  ///< in a row, to confirm progression
  Dating dating = Dating::last;
};

}  // namespace nadir
