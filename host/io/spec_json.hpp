// A ModelSpec and a ProgressionRule as text.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>

#include "host/models/model_spec.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

std::string spec_to_json(const ModelSpec& spec);
/// Empty if the text is damaged. Throws InputError for a curve that this version lacks.
std::optional<ModelSpec> spec_from_json(const std::string& text);

std::string rule_to_json(const ProgressionRule& rule);
/// Empty if the text is damaged.
std::optional<ProgressionRule> rule_from_json(const std::string& text);

/// How release 0.1.1 read every rule. It had none of these settings to record.
inline constexpr std::array<std::pair<const char*, const char*>, 3> first_rule_settings{
    {{"progression.criteria", "thresholds"},
     {"progression.nadir", "lowest"},
     {"progression.below_limit", "zero"}}};

}  // namespace nadir
