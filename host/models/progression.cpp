#include "host/models/progression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/data/units.hpp"
#include "kernels/reductions/progression.hpp"

namespace nadir {
namespace {

/// From the rule's unit to the data's.
double rule_factor(const RuleOptions& rule, std::string_view unit) {
  if (rule.unit.empty()) return 1;
  if (unit.empty()) {
    throw InputError(fmt::format(
        "the progression rule '{}' needs the unit of the values; declare it, as in --unit {}.",
        rule.name, rule.unit));
  }
  const auto factor = unit_factor(rule.unit, unit);
  // PSA in ng/mL converts to g/dL, and under the default rule could then never progress.
  if (factor && !rule.chosen && (*factor < 1 || *factor > 10)) {
    throw InputError(fmt::format(
        "the values are in {}, and the default progression rule is for M protein in {}; name the "
        "rule with --rule imwg, recist, psa, mmr or custom.",
        unit, rule.unit));
  }
  if (factor) return *factor;
  throw InputError(fmt::format(
      "the values are in {}, and the progression rule '{}' is stated in {}; check --unit, or "
      "choose another rule with --rule imwg, recist, psa, mmr or custom.",
      unit, rule.name, rule.unit));
}

}  // namespace

ProgressionRule RuleOptions::in_unit(std::string_view values_unit) const {
  const double factor = rule_factor(*this, values_unit);
  ProgressionRule rule = stated;
  for (double* amount : {&rule.rise, &rule.large_nadir, &rule.large_rise, &rule.level}) {
    *amount *= factor;
  }
  return rule;
}

std::string describe_rule(const ProgressionRule& rule, std::string_view unit) {
  const auto amount = [&](double value) {
    return fmt::format("{:g}{}{}", value, unit.empty() || unit == "%" ? "" : " ", unit);
  };
  std::string text =
      rule.high_values == 1 ? "one value" : fmt::format("{} consecutive values", rule.high_values);
  if (rule.kind == ProgressionRule::Kind::loss_of_response) {
    text += fmt::format(" above {} after a value at or below it", amount(rule.level));
  } else {
    text += fmt::format(" at least {} above the nadir and {:g} times it", amount(rule.rise),
                        rule.ratio);
  }
  if (std::isfinite(rule.large_nadir)) {
    text += fmt::format(" (or {} above a nadir of {} or more)", amount(rule.large_rise),
                        amount(rule.large_nadir));
  }
  if (rule.high_values == 1) return text;
  return text + ", dated at the " +
         (rule.dating == ProgressionRule::Dating::first ? "first of them" : "confirming value");
}

std::vector<Assessment> assessments(const ProgressionRule& rule, std::span<const Visit> visits) {
  std::vector<Assessment> days;
  for (const Visit& visit : visits) {
    const double value = visit.censored ? censored_as(rule, visit.value) : visit.value;
    if (std::isnan(value)) continue;
    if (days.empty() || days.back().time != visit.time) days.push_back({visit.time, value});
    days.back().value = std::min(days.back().value, value);
  }
  return days;
}

Standing standing_at(const ProgressionRule& rule, std::span<const Visit> visits, double cutoff) {
  const auto known = std::partition_point(visits.begin(), visits.end(),
                                          [&](const Visit& visit) { return visit.time <= cutoff; });
  Standing standing;
  if (known != visits.begin()) standing.last_visit = std::prev(known)->time;
  Course<double> course{never<double>(), 0, 0};
  for (const auto& [time, value] : assessments(rule, {visits.begin(), known})) {
    course.assess(rule, time, value);
    if (!course.confirmed(rule)) continue;
    standing.progression = {course.date(rule, time), time};
    break;
  }
  standing.nadir = course.nadir;
  standing.high_values = static_cast<int>(course.high_values);
  standing.first_high = course.first_high;
  return standing;
}

double high_threshold(const ProgressionRule& rule, double nadir) { return high_above(rule, nadir); }

double frozen_threshold(ProgressionRule rule, double nadir) {
  rule.large_nadir = never<double>();
  return high_above(rule, nadir);
}

}  // namespace nadir
