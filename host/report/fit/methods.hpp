// A curve model in words.
#pragma once

#include <string>

#include "host/models/error_choice.hpp"

namespace nadir {

/// Sentences for a methods paragraph: the data, the curve, the error, the priors and any
/// `columns` of covariates.
std::string curve_methods(const Cohort& cohort, const ModelSpec& model, std::size_t columns = 0);

/// A further sentence, after a space, or nothing if there was no choice.
std::string error_choice_methods(std::span<const WeighedError> evidence);

}  // namespace nadir
