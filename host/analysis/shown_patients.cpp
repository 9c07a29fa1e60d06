#include "host/analysis/shown_patients.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/core/errors.hpp"

namespace nadir {

std::vector<std::size_t> patients_to_draw(const ShownPatients& wanted, const Cohort& cohort) {
  std::vector<std::size_t> shown;
  for (const std::string& id : wanted.ids) {
    const auto patient = find_patient(cohort, id);
    if (!patient)
      throw OptionError("report.show",
                        fmt::format("no patient '{}' is in the fit, so leave that id out", id));
    shown.push_back(*patient);
  }
  if (!shown.empty()) return shown;

  std::vector<std::size_t> order(cohort.patients.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return cohort.patients[a].visits.back().time < cohort.patients[b].visits.back().time;
  });
  const std::size_t count = std::min(wanted.count, order.size());
  for (std::size_t i = 0; i < count; ++i)
    shown.push_back(order[(2 * i + 1) * order.size() / (2 * count)]);
  std::sort(shown.begin(), shown.end());
  return shown;
}

}  // namespace nadir
