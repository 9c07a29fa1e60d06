// `linear`, the comparator: a straight line through the last two values.
#include <algorithm>
#include <cmath>

#include "host/analysis/evaluate/replicate.hpp"
#include "host/core/statistics.hpp"

namespace nadir {

double linear_forecast(const ProgressionRule& rule, std::span<const Visit> visits, double landmark,
                       double end, double sd) {
  const std::vector<Assessment> known = assessments(rule, visits, landmark);
  if (known.empty() || !(sd > 0)) return undefined;
  const Assessment& last = known.back();
  double centre = last.value;
  if (known.size() > 1) {
    const Assessment& before = known[known.size() - 2];
    const double reach = (end - last.time) / (last.time - before.time);
    centre += reach * (last.value - before.value);
    sd *= std::hypot(1 + reach, reach);
  }
  const double threshold = frozen_threshold(rule, last.course.nadir);
  return std::isinf(threshold) ? 0 : normal_cdf((centre - threshold) / sd);
}

double estimate_linear_sd(const ProgressionRule& rule, std::span<const Patient* const> patients) {
  std::vector<double> squares;
  for (const Patient* patient : patients) {
    const std::vector<Assessment> days = assessments(rule, patient->visits);
    for (std::size_t i = 2; i < days.size(); ++i) {
      const Assessment& before = days[i - 2];
      const Assessment& middle = days[i - 1];
      const Assessment& after = days[i];
      if (before.value == 0 || middle.value == 0 || after.value == 0) continue;
      const double share = (middle.time - before.time) / (after.time - before.time);
      const double residual = middle.value - std::lerp(before.value, after.value, share);
      squares.push_back(residual * residual / (1 + share * share + (1 - share) * (1 - share)));
    }
  }
  return std::sqrt(mean(squares));
}

}  // namespace nadir
