// model.nc: a saved curve model.
#pragma once

#include <filesystem>

#include "host/models/saved_model.hpp"

namespace nadir {

/// The attribute `model`.
std::string spec_to_json(const ModelSpec& spec);
/// Empty if the text is damaged. Throws InputError for a curve that this version lacks.
std::optional<ModelSpec> spec_from_json(const std::string& text);

void write_model_file(const std::filesystem::path& path, const SavedModel& model);

/// Throws InputError if the file is damaged, or of another kind or a newer format.
SavedModel read_model_file(const std::filesystem::path& path);

}  // namespace nadir
