// From a long table of measurements to a Cohort.
#pragma once

#include <filesystem>

#include "host/data/cohort.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// Reads one marker under the [input] settings. Every patient has a visit; rows and patients with
/// nothing usable are in `left_out`. Times before treatment, zeros and negative values are kept.
Cohort load_cohort(const std::filesystem::path& file, const Settings& settings);

/// As load_cohort, for a saved model whose own file had this Cohort::days_per_time. The patient
/// file may be a whole clinic's, so its other patients are not listed.
Cohort load_new_patients(const std::filesystem::path& file, const Settings& settings,
                         double fitted_days_per_time);

/// As load_cohort, but a planned trial's table needs no column of values: each is then 1.
Cohort load_schedule(const std::filesystem::path& file, const Settings& settings);

}  // namespace nadir
