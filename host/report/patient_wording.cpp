#include "host/report/patient_wording.hpp"

#include <fmt/core.h>

namespace nadir {

std::string chance_text(double probability) {
  if (probability < 0.01) return "under 1%";
  return probability > 0.99 ? "over 99%" : fmt::format("{:.0f}%", 100 * probability);
}

}  // namespace nadir
