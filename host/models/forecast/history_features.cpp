#include "host/models/forecast/history_features.hpp"

#include <algorithm>
#include <cmath>

namespace nadir {

double level_offset(const ProgressionRule& rule, double scale) {
  if (rule.rise > 0) return rule.rise;
  return rule.level > 0 ? rule.level / 10 : scale / 20;
}

std::optional<HistoryFeatures> history_features(const ProgressionRule& rule, double offset,
                                                double cycle, const Patient& patient,
                                                double landmark) {
  const std::vector<Assessment> days = assessments(rule, patient, landmark);
  if (days.empty()) return std::nullopt;
  // Counted back from the last; a short history repeats its first.
  const auto back = [&](std::size_t steps) -> const Assessment& {
    return days[days.size() - 1 - std::min(steps, days.size() - 1)];
  };
  const auto level_of = [&](double value) { return std::log(value + offset); };
  const auto level = [&](std::size_t steps) { return level_of(back(steps).value); };
  const auto slope = [&](std::size_t steps) {
    return (level(0) - level(steps)) / std::max((back(0).time - back(steps).time) / cycle, 0.5);
  };
  const Course<double>& course = back(0).course;
  // Before a response there may be no line to cross, and before a whole sum no nadir.
  constexpr double far = 5;
  const double line = std::min(level_of(course.high_line(rule)), level(0) + far);
  const double nadir = std::min(level_of(course.nadir), level(0) + far);
  const auto at_nadir = std::ranges::find_if(
      days, [&](const Assessment& day) { return day.course.nadir <= course.nadir; });
  const std::size_t changes = std::min<std::size_t>(days.size() - 1, 4);
  double change = 0;
  for (std::size_t steps = 0; steps < changes; ++steps)
    change += std::abs(level(steps) - level(steps + 1)) / static_cast<double>(changes);
  const auto [lower, higher] = std::minmax({level(0), level(1)});
  return HistoryFeatures{level(0),
                         line - level(0),
                         level(0) - nadir,
                         level(0) - level_of(days.front().value),
                         slope(1),
                         landmark / cycle,
                         (landmark - back(0).time) / cycle,
                         line - level(1),
                         line - level(2),
                         line - std::max({higher, level(2), level(3)}),
                         line - std::clamp(level(2), lower, higher),
                         slope(2),
                         nadir,
                         std::log1p((landmark - at_nadir->time) / cycle),
                         course.high_values > 0 ? 1.0 : 0.0,
                         std::log(static_cast<double>(days.size())),
                         std::log1p((back(0).time - back(1).time) / cycle),
                         change,
                         level_of(days.front().value)};
}

}  // namespace nadir
