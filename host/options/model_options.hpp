// The [curve], [prior] and [horseshoe] settings, validated.
#pragma once

#include "host/models/curve_model.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// The curve that the setting `key` names.
CurveKind read_curve(const Settings& settings, std::string_view key);

ModelOptions read_model_options(const Settings& settings, CurveKind curve);

}  // namespace nadir
