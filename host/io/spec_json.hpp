// A ModelSpec as text.
#pragma once

#include <optional>
#include <string>

#include "host/models/model_spec.hpp"

namespace nadir {

std::string spec_to_json(const ModelSpec& spec);
/// Empty if the text is damaged. Throws InputError for a curve that this version lacks.
std::optional<ModelSpec> spec_from_json(const std::string& text);

}  // namespace nadir
