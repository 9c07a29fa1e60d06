// The [ou], [recover] and [simulate.ou] settings, validated.
#pragma once

#include <string_view>
#include <vector>

#include "host/analysis/ou/ou_cohort.hpp"
#include "host/analysis/ou/ou_recovery.hpp"
#include "host/analysis/ou/ou_study.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// A list setting that must have `count` numbers.
std::vector<double> numbers_exactly(const Settings& settings, std::string_view key,
                                    std::size_t count);

/// An "auto" origin is 0 and an "auto" unit 1 here; a fit suits them to its values.
OuModel read_ou_model(const Settings& settings, OuKind kind);
OuCohortOptions read_ou_cohort_options(const Settings& settings);

OuFitOptions read_ou_fit_options(const Settings& settings, OuKind kind);
OuRecoveryOptions read_ou_recovery_options(const Settings& settings);
OuDesign read_ou_design(const Settings& settings, OuKind kind);

}  // namespace nadir
