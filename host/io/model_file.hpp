// model.nc: a saved curve model.
#pragma once

#include <array>
#include <filesystem>
#include <utility>

#include "host/models/saved_model.hpp"

namespace nadir {

/// The attribute `model`.
std::string spec_to_json(const ModelSpec& spec);
/// Empty if the text is damaged. Throws InputError for a curve that this version lacks.
std::optional<ModelSpec> spec_from_json(const std::string& text);

/// The attribute `progression_rule`.
std::string rule_to_json(const ProgressionRule& rule);
/// Empty if the text is damaged.
std::optional<ProgressionRule> rule_from_json(const std::string& text);

/// How release 0.1.1 read every rule. It had none of these settings to record.
inline constexpr std::array<std::pair<const char*, const char*>, 3> first_rule_settings{
    {{"progression.criteria", "thresholds"},
     {"progression.nadir", "lowest"},
     {"progression.below_limit", "zero"}}};

void write_model_file(const std::filesystem::path& path, const SavedModel& model);

/// Throws InputError if the file is damaged, or of another kind or a newer format.
SavedModel read_model_file(const std::filesystem::path& path);

}  // namespace nadir
