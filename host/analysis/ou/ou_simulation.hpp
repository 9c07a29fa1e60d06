// `simulate ou` and `simulate ou-latent`.
#pragma once

#include <cstdint>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/engine/context.hpp"
#include "host/models/ou/ou_model.hpp"

namespace nadir {

struct OuDesign {
  OuModel model;
  std::uint64_t seed = 0;
  int size = 0;
  int visits = 0;             ///< a patient has from 2 to this many
  double spacing = 0;         ///< the mean gap, in days
  std::vector<double> first;  ///< the mean and SD of the first value
  OuParameters truth;         ///< without the patients' levels
};

struct OuSimulation {
  OuDesign design;
  OuCohort cohort;
  std::vector<std::vector<double>> days;  ///< each series' times, which are whole days
  ResultTable truth;
  Findings findings;
};

OuSimulation simulate_ou(const OuDesign& design, const Context& context = {});

}  // namespace nadir
