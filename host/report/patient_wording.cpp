#include "host/report/patient_wording.hpp"

#include <fmt/core.h>

#include "host/data/units.hpp"

namespace nadir {

std::string chance_text(double probability) {
  if (probability < 0.01) return "under 1%";
  return probability > 0.99 ? "over 99%" : fmt::format("{:.0f}%", 100 * probability);
}

std::string date_or_blank(const Patient& patient, double day) {
  return patient.start_date ? iso_date(*patient.start_date + day) : "";
}

}  // namespace nadir
