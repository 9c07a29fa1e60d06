#include "host/data/sampling.hpp"

#include <span>
#include <utility>

#include "host/core/statistics.hpp"
#include "host/data/large_buffers.hpp"

namespace nadir {

Sampling summarise_sampling(const Cohort& cohort) {
  Sampling sampling{cohort.patients.size()};
  for (const Patient& patient : cohort.patients) sampling.rows += patient.visits.size();
  std::vector<double> gaps;
  reserve_large(gaps, sampling.rows);
  std::vector<double> times;
  std::vector<double> follow_ups;
  std::vector<double> irregularities;
  for (const Patient& patient : cohort.patients) {
    const std::vector<Visit>& visits = patient.visits;
    const std::size_t first_gap = gaps.size();
    for (std::size_t visit = 1; visit < visits.size(); ++visit) {
      const double gap = visits[visit].time - visits[visit - 1].time;
      if (gap > 0) gaps.push_back(gap);
    }
    const auto own = std::span(gaps).subspan(first_gap);
    times.push_back(visits.empty() ? 0 : static_cast<double>(own.size() + 1));
    if (!visits.empty()) follow_ups.push_back(visits.back().time - visits.front().time);
    if (!own.empty()) ++sampling.with_transition;
    if (own.size() > 1) irregularities.push_back(standard_deviation(own) / mean(own));
  }
  sampling.times = gaps.size() + follow_ups.size();
  sampling.transitions = gaps.size();
  sampling.with_irregularity = irregularities.size();
  sampling.median_times = median(std::move(times));
  sampling.median_follow_up = median(std::move(follow_ups));
  sampling.median_gap = median(std::move(gaps));
  sampling.median_irregularity = median(std::move(irregularities));
  return sampling;
}

}  // namespace nadir
