// The settings that several analyses share, validated: the input, the sampler and the curve model.
#pragma once

#include <functional>

#include "host/data/covariates.hpp"
#include "host/engine/context.hpp"
#include "host/engine/sampler_settings.hpp"
#include "host/models/model_options.hpp"
#include "host/options/settings.hpp"

namespace nadir {

InputOptions read_input_options(const Settings& settings);
CovariateOptions read_covariate_options(const Settings& settings);
/// As load_dataset, but the raw table of measurements is kept only if lab series lie in it.
Dataset load_lean_dataset(const std::string& file, const Settings& settings);

SamplerSettings read_sampler_settings(const Settings& settings);
/// Throws InputError if this build or this machine lacks what is asked for.
Device read_device(const Settings& settings);

/// The curve that the setting `key` names.
const CurveSpec& read_curve(const Settings& settings, std::string_view key);

/// A number for each of the curve's effects. A default list speaks of rho_s, rho_r, pi_r and m0,
/// and leaves any other effect to `otherwise`. A user's has one number for all, or one for each.
std::vector<double> read_per_effect(const Settings& settings, const std::string& key, Bounds bounds,
                                    const CurveSpec& curve,
                                    const std::function<double(const Effect&)>& otherwise);

ModelOptions read_model_options(const Settings& settings, const CurveSpec& curve);

}  // namespace nadir
