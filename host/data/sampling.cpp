#include "host/data/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "host/data/large_buffers.hpp"

namespace nadir {
namespace {

double median_of_defined(std::vector<double>& values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return NAN;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle
                                : (*middle + *std::max_element(values.begin(), middle)) / 2;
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
  const auto count = static_cast<double>(own.size());
  const double mean = follow_up / count;
  double squares = 0;
  for (const double gap : own) squares += (gap - mean) * (gap - mean);
  const double irregularity = count > 1 ? std::sqrt(squares / (count - 1)) / mean : NAN;
  return {patient.id, visits.size(), own.size() + 1, follow_up, irregularity};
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
  const auto median = [&](auto member) {
    std::vector<double> values;
    for (const PatientSampling& own : sampling.patients)
      values.push_back(static_cast<double>(own.*member));
    return median_of_defined(values);
  };
  sampling.median_times = median(&PatientSampling::times);
  sampling.median_follow_up = median(&PatientSampling::follow_up);
  sampling.median_gap = median_of_defined(gaps);
  sampling.median_irregularity = median(&PatientSampling::irregularity);
  return sampling;
}

}  // namespace nadir
