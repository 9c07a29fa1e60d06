// Cohorts simulated from a curve model.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/core/random.hpp"
#include "host/data/cohort.hpp"
#include "host/models/population.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

/// Visits from day 0 at a steady spacing in days. Each departure is off when it is 0.
struct Schedule {
  int visits = 1;
  double spacing = 28;
  double jitter = 0;     ///< a visit moves by up to this share of the spacing; under 0.5
  double missed = 0;     ///< the share of visits after the first that do not take place
  double staggered = 0;  ///< late entry cuts up to this share off the planned follow-up
  double dropout = 0;    ///< the chance of leaving between one visit and the next
};

/// An error that vanishes with the curve needs some limit.
inline double usual_detection_limit(const ErrorFamily& error) {
  return error.vanishes() && error.zero_limit == 0 ? 0.01 : 0;
}

/// With the defaults below, the data follow the fitted model exactly.
struct Simulation {
  ModelSpec model;  ///< its priors are not used
  Population population;
  Schedule schedule;
  /// If given, in place of the schedule: patient i has the visit times of these patients' i mod n.
  std::span<const Patient> visits_of;
  double detection_limit = 0;              ///< a value at or below it is censored there
  std::optional<ProgressionRule> stop_at;  ///< follow-up ends at confirmed progression

  double never_responders = 0;      ///< the share of patients with no sensitive cells
  double resolution = 0;            ///< values are rounded to multiples of this
  int min_positive = 0;             ///< a patient with fewer uncensored values is drawn again,
  std::optional<double> max_value;  ///< and so is one with a larger value than this
};

struct SimulatedCohort {
  Cohort cohort;
  /// Each patient's, on the natural scale, as draws hold them.
  std::vector<Effects> effects;
};

/// `design` has no columns, or a row for each patient. Throws InputError if a value overflows.
SimulatedCohort simulate_cohort(const Simulation& simulation, std::size_t patients,
                                const Design& design, RandomKey key);

}  // namespace nadir
