// `linear`, the comparator: a straight line through the last two values.
#pragma once

#include <span>

#include "host/models/progression.hpp"

namespace nadir {

/// The chance that the line is at the frozen threshold on the day `end`, from the visits up to the
/// landmark, each with an error of SD `sd`. NaN without a value, or if `sd` is not above 0.
double linear_forecast(const ProgressionRule& rule, std::span<const Visit> visits, double landmark,
                       double end, double sd);

/// The SD of a value about the line through its two neighbours (Gasser, Sroka and Jennen-Steinmetz
/// 1986), passing over zeros. NaN if no patient has three non-zero values in a row.
double estimate_linear_sd(const ProgressionRule& rule, std::span<const Patient* const> patients);

}  // namespace nadir
