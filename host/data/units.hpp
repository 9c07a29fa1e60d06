// Units of values and of time, and calendar dates.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/data/cohort.hpp"

namespace nadir {

inline constexpr double days_per_year = 365.25;

/// What a value in `from` is multiplied by to be in `to`: 0.1 from g/L to g/dL. It is 1 for two
/// spellings of one unit, known or not, and empty where there is no conversion.
std::optional<double> unit_factor(std::string_view from, std::string_view to);

/// The product, rounded to 15 digits so that 12 g/L is exactly the 1.2 g/dL that one would type.
double convert_value(double value, double factor);

/// The usual spelling of a unit that can be converted: "g/dL" for "G/DL". Empty for other text.
std::optional<std::string> known_unit(std::string_view unit);

/// Converts every value, and sets `cohort.unit`. Throws InputError if the cohort's unit is
/// undeclared or cannot be converted.
void convert_unit(Cohort& cohort, std::string_view to);

/// The days in one "hours", "days", "weeks", "months" or "years", or their usual abbreviations.
std::optional<double> days_in(std::string_view time_unit);

/// "2024-03-31", for the day that holds this time.
std::string iso_date(double days_since_1970);

/// The date of a day of treatment; empty if the patient's start date is not known.
std::string date_or_blank(const Patient& patient, double day);

}  // namespace nadir
