// model.nc: a saved curve model.
#pragma once

#include <filesystem>

#include "host/models/saved_model.hpp"

namespace nadir {

void write_model_file(const std::filesystem::path& path, const SavedModel& model);

/// Throws InputError if the file is damaged, or of another kind or a newer format.
SavedModel read_model_file(const std::filesystem::path& path);

}  // namespace nadir
