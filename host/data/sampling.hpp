// How often and how regularly a cohort was sampled.
#pragma once

#include <cstddef>

#include "host/data/cohort.hpp"

namespace nadir {

/// Times are days. Samples at one time count once. What too few times leave undefined is NaN.
/// Medians are over the patients for whom the quantity is defined; that of gaps is over all gaps.
struct Sampling {
  std::size_t patients = 0;
  std::size_t rows = 0;
  std::size_t times = 0;
  std::size_t transitions = 0;        ///< gaps between a patient's consecutive times
  std::size_t with_transition = 0;    ///< patients with two or more times
  std::size_t with_irregularity = 0;  ///< patients with three or more
  double median_times = 0;
  double median_follow_up = 0;  ///< from the first time to the last
  double median_gap = 0;
  double median_irregularity = 0;  ///< the gaps' SD over their mean
};

Sampling summarise_sampling(const Cohort& cohort);

}  // namespace nadir
