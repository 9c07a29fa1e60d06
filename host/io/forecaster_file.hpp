// forecaster.json: a SavedForecaster, under a format version and a checksum.
#pragma once

#include <filesystem>
#include "host/analysis/monitoring/forecast/forecaster.hpp"

namespace nadir::monitoring {

inline constexpr const char* forecaster_file = "forecaster.json";

void save_forecaster(const SavedForecaster& saved, const std::filesystem::path& file);
/// Throws InputError for a damaged file or a newer format.
SavedForecaster load_forecaster(const std::filesystem::path& file);

}  // namespace nadir::monitoring
