// From a long table of measurements to a Cohort.
#pragma once

#include <filesystem>

#include "host/core/settings.hpp"
#include "host/data/cohort.hpp"

namespace nadir {

/// Reads one marker under the [input] settings. Every patient has a visit; rows and patients with
/// nothing usable are in `left_out`. Times before treatment, zeros and negative values are kept.
Cohort load_cohort(const std::filesystem::path& file, const Settings& settings);

/// As load_cohort, but a planned trial's table needs no column of values: each is then 1.
Cohort load_schedule(const std::filesystem::path& file, const Settings& settings);

}  // namespace nadir
