// The files that only the Ornstein-Uhlenbeck commands read or write.
#pragma once

#include <optional>

#include "host/data/patient_table.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// The patient file, or else the measurements' own file, which may carry a column of groups.
std::optional<PatientTable> load_ou_groups(const Cohort& cohort, const Settings& settings);

}  // namespace nadir
