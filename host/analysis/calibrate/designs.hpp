// The trial designs that a calibration sweeps, and the visit times of each.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/core/random.hpp"
#include "host/data/cohort.hpp"
#include "host/options/settings.hpp"

namespace nadir {

enum class Spacing { regular, irregular };

/// What a model takes where the settings say "auto" or nothing.
struct DesignDefaults {
  std::size_t visits = 0;
  double spacing_days = 0;
  Spacing spacing = Spacing::regular;
  std::size_t least_visits = 1;  ///< that the model needs of a patient
};

struct TrialDesign {
  std::size_t size = 0;
  std::size_t visits = 0;  ///< the most for a patient
  std::size_t least_visits = 1;
  std::optional<double> noise;
  Spacing spacing = Spacing::regular;
  double spacing_days = 0;
  double dropout = 0;
  /// The user's patients, if any. Patient i takes the first visits of their patient i mod n.
  const Cohort* schedule = nullptr;
};

/// The file that calibrate.schedule names, unless it names a built-in schedule.
std::optional<std::string> schedule_file(const Settings& settings);

/// Every combination of the sizes, visits and noise levels. They refer to `schedule`.
std::vector<TrialDesign> read_designs(const Settings& settings, const DesignDefaults& defaults,
                                      const std::optional<Cohort>& schedule);

/// Puts the design's noise, if it has one, in the setting `key`. `fitted` keeps a value of its own.
void apply_noise(const TrialDesign& design, const std::string& key, Settings& simulated,
                 Settings& fitted);

/// "visits every 28 days and 2% dropout a visit", or the like.
std::string describe_schedule(const TrialDesign& design);

/// Patients P001, P002, ... whose visits have times and no values.
std::vector<Patient> planned_patients(const TrialDesign& design, Random& random);

}  // namespace nadir
