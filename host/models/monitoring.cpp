#include "host/models/monitoring.hpp"

#include <algorithm>

namespace nadir {

Monitoring learn_monitoring(std::span<const Patient* const> patients) {
  constexpr std::size_t most_gaps = 2048;
  std::vector<double> gaps;
  std::vector<double> limits;
  for (const Patient* patient : patients) {
    const std::vector<Visit>& visits = patient->visits;
    for (std::size_t i = 0; i < visits.size(); ++i) {
      if (visits[i].censored) limits.push_back(visits[i].value);
      if (i > 0 && visits[i].time > visits[i - 1].time) {
        gaps.push_back(visits[i].time - visits[i - 1].time);
      }
    }
  }
  std::sort(gaps.begin(), gaps.end());
  std::sort(limits.begin(), limits.end());
  Monitoring monitoring;
  const std::size_t kept = std::min(gaps.size(), most_gaps);
  for (std::size_t i = 0; i < kept; ++i) {
    monitoring.gaps.push_back(gaps[(2 * i + 1) * gaps.size() / (2 * kept)]);
  }
  if (!limits.empty()) monitoring.detection_limit = limits[(limits.size() - 1) / 2];
  return monitoring;
}

}  // namespace nadir
