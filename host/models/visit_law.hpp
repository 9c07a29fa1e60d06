// The law of one result, given the curve. It is written apart from the kernels' likelihood, so that
// a calibration or a residual can show a fault in theirs.
#pragma once

#include "host/data/cohort.hpp"
#include "host/models/population.hpp"

namespace nadir {

/// The error that makes `value` of f, in units of its scale.
double standardised(const ErrorFamily& family, const Noise<double>& noise, double f, double value);

/// The log chance of a result at or under `value`, where the curve is at f. False zeros count.
double log_share_below(const ErrorSpec& error, const Noise<double>& noise, double f, double value);

/// The visit's value, or its limit if it is censored.
double value_or_limit(const ErrorSpec& error, const Visit& visit);

/// The log density of the value as given, or the log chance of its being censored.
double visit_log_likelihood(const ErrorSpec& error, const Noise<double>& noise, double f,
                            const Visit& visit);

/// The standard normal number with the value's rank in its law, or with a random rank under the
/// limit if it is censored (Dunn and Smyth 1996). It is finite however far out the value lies.
double quantile_residual(const ErrorSpec& error, const Noise<double>& noise, double f,
                         const Visit& visit, Random& random);

}  // namespace nadir
