#include "host/data/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "host/core/statistics.hpp"
#include "host/data/large_buffers.hpp"

namespace nadir {
namespace {

double median_of_defined(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return median(std::move(values));
}

/// Adds the patient's gaps to `gaps`.
PatientSampling sampling_of(const Patient& patient, std::vector<double>& gaps) {
  const std::vector<Visit>& visits = patient.visits;
  const std::size_t first_gap = gaps.size();
  if (visits.empty()) return {patient.id, 0, 0, NAN, NAN};
  for (std::size_t visit = 1; visit < visits.size(); ++visit) {
    const double gap = visits[visit].time - visits[visit - 1].time;
    if (gap > 0) gaps.push_back(gap);
  }
  const double follow_up = visits.back().time - visits.front().time;
  const auto own = std::span(gaps).subspan(first_gap);
  return {patient.id, visits.size(), own.size() + 1, follow_up,
          standard_deviation(own) / mean(own)};
}

}  // namespace

Sampling summarise_sampling(const Cohort& cohort) {
  Sampling sampling;
  std::size_t visits = 0;
  for (const Patient& patient : cohort.patients) visits += patient.visits.size();
  sampling.patients.reserve(cohort.patients.size());

  std::vector<double> gaps;
  reserve_large(gaps, visits);
  for (const Patient& patient : cohort.patients) {
    const PatientSampling& own = sampling.patients.emplace_back(sampling_of(patient, gaps));

    sampling.rows += own.rows;
    sampling.times += own.times;
    sampling.transitions += own.times > 0 ? own.times - 1 : 0;
    sampling.with_transition += own.times >= 2 ? 1 : 0;
    sampling.with_irregularity += own.times >= 3 ? 1 : 0;
  }
  const auto median_of = [&](auto member) {
    std::vector<double> values;
    for (const PatientSampling& own : sampling.patients)
      values.push_back(static_cast<double>(own.*member));
    return median_of_defined(std::move(values));
  };
  sampling.median_times = median_of(&PatientSampling::times);
  sampling.median_follow_up = median_of(&PatientSampling::follow_up);
  sampling.median_gap = median(std::move(gaps));
  sampling.median_irregularity = median_of(&PatientSampling::irregularity);
  return sampling;
}

}  // namespace nadir
