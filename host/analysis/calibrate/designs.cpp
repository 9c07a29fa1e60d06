#include "host/analysis/calibrate/designs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace nadir {
namespace {

std::size_t most_visits_in(const Cohort& cohort) {
  std::size_t most = 0;
  for (const Patient& patient : cohort.patients) most = std::max(most, patient.visits.size());
  return most;
}

/// Irregular gaps are exponential, as in the leukaemia cohort, whose gaps have a CV near 1.
std::vector<Visit> built_in_visits(const TrialDesign& design, Random& random) {
  std::vector<Visit> visits(1);
  while (visits.size() < design.visits) {
    if (visits.size() >= design.least_visits && random.uniform() < design.dropout) break;
    const double gap = design.spacing == Spacing::regular
                           ? design.spacing_days
                           : std::ceil(-design.spacing_days * std::log(random.uniform()));
    visits.push_back({visits.back().time + gap});
  }
  return visits;
}

std::vector<Visit> borrowed_visits(const Patient& patient, std::size_t most) {
  std::vector<Visit> visits;
  for (const Visit& visit : patient.visits) {
    if (visits.size() < most) visits.push_back({visit.time});
  }
  return visits;
}

}  // namespace

std::vector<TrialDesign> grid_designs(const DesignGrid& grid, const Cohort* schedule) {
  auto [design, sizes, visits, levels] = grid;
  design.schedule = schedule;
  if (sizes.empty()) sizes = {schedule != nullptr ? schedule->patients.size() : design.size};
  if (visits.empty()) visits = {schedule != nullptr ? most_visits_in(*schedule) : design.visits};
  std::vector<std::optional<double>> noises(levels.begin(), levels.end());
  if (noises.empty()) noises.emplace_back();

  std::vector<TrialDesign> designs;
  for (const std::size_t size : sizes) {
    for (const std::size_t most : visits) {
      for (const std::optional<double> noise : noises) {
        design.size = size;
        design.visits = most;
        design.noise = noise;
        designs.push_back(design);
      }
    }
  }
  return designs;
}

std::string describe_schedule(const TrialDesign& design) {
  if (design.schedule != nullptr) return "the visit times in " + design.schedule->file;
  return fmt::format(
      "{} {:g} days and {:g}% dropout a visit",
      design.spacing == Spacing::regular ? "visits every" : "exponential gaps of mean",
      design.spacing_days, 100 * design.dropout);
}

std::vector<Patient> planned_patients(const TrialDesign& design, Random& random) {
  const std::size_t digits = std::max<std::size_t>(3, std::to_string(design.size).size());
  std::vector<Patient> patients(design.size);
  for (std::size_t index = 0; index < design.size; ++index) {
    patients[index].id = fmt::format("P{:0{}}", index + 1, digits);
    if (design.schedule == nullptr) {
      patients[index].visits = built_in_visits(design, random);
    } else {
      const std::vector<Patient>& own = design.schedule->patients;
      patients[index].visits = borrowed_visits(own[index % own.size()], design.visits);
    }
  }
  return patients;
}

}  // namespace nadir
