// How a cohort was monitored, which is how the coming visits are simulated.
#pragma once

#include <span>
#include <vector>

#include "host/data/cohort.hpp"

namespace nadir {

struct Monitoring {
  /// Days between visits, ascending: all of them, or evenly spaced quantiles if there are many.
  /// Empty if no patient has two visits.
  std::vector<double> gaps;
  double detection_limit = 0;  ///< the median limit of the censored values
};

Monitoring learn_monitoring(std::span<const Patient* const> patients);

}  // namespace nadir
