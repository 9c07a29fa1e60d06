// Refusals of tables that can be read, but only as something that their author cannot have meant.
#pragma once

#include <cstddef>
#include <span>

#include "host/data/measurements.hpp"

namespace nadir {

/// Times that are dates stored as numbers, days within a cycle, or at odds with the dates beside
/// them. `owners` and `visits` run alongside `input.rows`.
void refuse_misread_times(const Measurements& input, std::span<const std::size_t> owners,
                          std::span<const Visit> visits);

/// A column `censored` that marks patients lost to follow-up, rather than results below a limit.
void refuse_follow_up_flag(const Measurements& input);

/// A code for a missing value, such as 999, among the `values` of these `rows` of a column.
void refuse_missing_code(const Table& table, std::size_t column, std::span<const std::size_t> rows,
                         std::span<const double> values, std::span<const double> codes);

/// Follow-up times in the patient file whose size shows another unit than the measurements'.
/// `days` is the unit that they were taken to have, and `longest` their maximum in days.
void refuse_misread_follow_up(const Table& table, std::size_t column, const Cohort& cohort,
                              double days, double longest);

}  // namespace nadir
