// The trial designs that a calibration sweeps, and the visit times of each.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/core/random.hpp"
#include "host/data/cohort.hpp"

namespace nadir {

enum class Spacing { regular, irregular };

struct TrialDesign {
  std::size_t size = 0;
  std::size_t visits = 0;        ///< the most for a patient
  std::size_t least_visits = 1;  ///< that the model needs of a patient
  std::optional<double> noise;
  Spacing spacing = Spacing::regular;
  double spacing_days = 0;
  double dropout = 0;
  /// The user's patients, if any. Patient i takes the first visits of their patient i mod n.
  const Cohort* schedule = nullptr;
};

/// An empty list takes the schedule's size or most visits, or else the value in `usual`.
struct DesignGrid {
  TrialDesign usual;
  std::vector<std::size_t> sizes;
  std::vector<std::size_t> visits;
  std::vector<double> noises;  ///< scales of the prior for sigma, or for the OU models' tau
};

/// Every combination. They refer to `schedule`, which may be null.
std::vector<TrialDesign> grid_designs(const DesignGrid& grid, const Cohort* schedule);

/// "visits every 28 days and 2% dropout a visit", or the like.
std::string describe_schedule(const TrialDesign& design);

/// Patients P001, P002, ... whose visits have times and no values.
std::vector<Patient> planned_patients(const TrialDesign& design, Random& random);

}  // namespace nadir
