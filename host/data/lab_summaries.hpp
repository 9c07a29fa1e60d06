// The eight summaries that turn a series of lab results into covariates.
#pragma once

#include <string>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/data/encoding.hpp"

namespace nadir {

/// NAME_min, _max, _mean, _sd, _drop (first value less the minimum), _min_day, _first_slope and
/// _last_slope (per day).
std::vector<std::string> summary_names(const std::string& series);

/// From each patient's visits up to and including day `landmark`. Results of one time are averaged.
/// A summary that needs more results than a patient has is NaN.
std::vector<Covariate> summarise_series(const std::string& series,
                                        const std::vector<std::vector<Visit>>& of_patient,
                                        double landmark);

}  // namespace nadir
