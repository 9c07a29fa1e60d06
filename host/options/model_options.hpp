// The [curve], [prior] and [horseshoe] settings, validated.
#pragma once

#include <functional>

#include "host/models/model_options.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// The curve that the setting `key` names.
const CurveSpec& read_curve(const Settings& settings, std::string_view key);

/// A number for each of the curve's effects. A default list speaks of rho_s, rho_r, pi_r and m0,
/// and leaves any other effect to `otherwise`. A user's has one number for all, or one for each.
std::vector<double> read_per_effect(const Settings& settings, const std::string& key, Bounds bounds,
                                    const CurveSpec& curve,
                                    const std::function<double(const Effect&)>& otherwise);

ModelOptions read_model_options(const Settings& settings, const CurveSpec& curve);

}  // namespace nadir
