// Which patients a fit's report draws.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "host/data/cohort.hpp"

namespace nadir {

struct ShownPatients {
  std::vector<std::string> ids;
  std::size_t count = 0;  ///< if none is named: this many, spread evenly by length of follow-up
};

/// Indices into `cohort.patients`. Throws OptionError for an id that is not there.
std::vector<std::size_t> patients_to_draw(const ShownPatients& wanted, const Cohort& cohort);

}  // namespace nadir
