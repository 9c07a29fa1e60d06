// How a patient's page words a chance and a date.
#pragma once

#include <string>

#include "host/data/cohort.hpp"

namespace nadir {

/// "37%", "under 1%" or "over 99%": a forecast is never shown as certain.
std::string chance_text(double probability);

/// The date of a day of treatment; empty if the patient's start date is not known.
std::string date_or_blank(const Patient& patient, double day);

}  // namespace nadir
