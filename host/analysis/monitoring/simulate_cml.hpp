// A simulated CML cohort: BCR::ABL1 that falls on treatment and rebounds in gaps between supplies.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/analysis/monitoring/adherence.hpp"
#include "host/engine/context.hpp"

namespace nadir::monitoring {

/// [simulate.cml] in configs/default/monitoring.toml explains these.
struct CmlScenario {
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

/// Gives `sink` one patient at a time. Each has random numbers of their own, so a larger cohort
/// extends a smaller one.
Findings simulate_cml(const CmlScenario& scenario,
                      const std::function<void(const CmlPatient&)>& sink,
                      const Context& context = {});

}  // namespace nadir::monitoring
