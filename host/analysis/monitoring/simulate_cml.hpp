// A simulated CML cohort: BCR::ABL1 that falls on treatment and rebounds in gaps between supplies.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/analysis/monitoring/adherence.hpp"
#include "host/data/cohort.hpp"

namespace nadir {
class Settings;
}

namespace nadir::monitoring {

/// The [simulate.cml] settings.
struct CmlScenario {
  explicit CmlScenario(const Settings& settings);

  std::uint64_t seed;
  std::size_t size;
  double follow_up;  ///< days, at most
  double visit_gap;
  double visit_sd;
  double missed;
  double noise;
  std::vector<double> limits;
  double lapse;
  double lapse_days;
  double regrowth;
  double resistant;
};

struct CmlPatient {
  Patient record;             ///< in percent
  std::vector<double> truth;  ///< at each visit, without noise or limit
  std::vector<Dispensing> dispensings;
  double age = 0;
  double bmi = 0;
  std::string sex;
  std::string first_line;
};

/// Each patient has random numbers of their own, so a larger cohort extends a smaller one.
CmlPatient simulate_cml_patient(const CmlScenario& scenario, std::uint32_t index);

}  // namespace nadir::monitoring
