// The files that `check` writes on request.
#pragma once

#include <filesystem>

#include "host/data/dataset.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// The settings that the user gave, and the columns that were found, as a file for --config.
void save_reading(const Dataset& data, const Settings& settings, const std::filesystem::path& file);

/// The columns patient, time (days), value and censored, and unit if there is one.
void export_cohort(const Cohort& cohort, const std::filesystem::path& file);

}  // namespace nadir
