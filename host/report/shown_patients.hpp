// Which patients a fit's report draws.
#pragma once

#include <cstddef>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// Indices into `cohort.patients`: those of report.show, or else report.patients of them, spread
/// evenly by length of follow-up.
std::vector<std::size_t> patients_to_draw(const Settings& settings, const Cohort& cohort);

}  // namespace nadir
