#include "host/data/units.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"

namespace nadir {
namespace {

/// Ten to the `power` of a base unit such as "g/L".
struct MetricUnit {
  std::string base;
  int power = 0;
  std::string spelling;
};

struct MetricPrefix {
  std::string_view written;
  int power;
  std::string_view usual = written;
};

std::optional<MetricUnit> prefixed_unit(std::string_view text) {
  static constexpr std::array<MetricPrefix, 12> prefixes{{{"", 0},
                                                          {"k", 3},
                                                          {"d", -1},
                                                          {"c", -2},
                                                          {"m", -3},
                                                          {"\u00b5", -6},
                                                          {"\u03bc", -6, "\u00b5"},
                                                          {"u", -6, "\u00b5"},
                                                          {"mc", -6, "\u00b5"},
                                                          {"n", -9},
                                                          {"p", -12},
                                                          {"f", -15}}};
  for (const std::string_view base : {"g", "L", "m", "mol", "IU", "U", "copies", "cells"}) {
    if (text.size() < base.size()) continue;
    const std::size_t base_start = text.size() - base.size();
    if (!same_word(text.substr(base_start), base)) continue;
    for (const MetricPrefix& prefix : prefixes) {
      if (!same_word(text.substr(0, base_start), prefix.written)) continue;
      return MetricUnit{std::string(base), prefix.power, std::string(prefix.usual).append(base)};
    }
  }
  return std::nullopt;
}

std::optional<MetricUnit> metric_unit(std::string_view text) {
  if (is_one_of(text, {"%", "percent", "prct", "pct"})) return MetricUnit{"%", 0, "%"};
  if (text.size() > 1 && text.ends_with('M') && (text.front() < 'A' || text.front() > 'Z')) {
    return metric_unit(std::string(text.substr(0, text.size() - 1)) + "mol/L");  // mM is not mm
  }
  const std::vector<std::string_view> parts = split(text, '/');
  std::optional<MetricUnit> unit = prefixed_unit(parts.front());
  if (parts.size() == 1) return unit;
  const bool daily =
      is_one_of(name_key(parts.back()), {"24h", "24hr", "24hrs", "24hour", "24hours", "d", "day"});
  const std::optional<MetricUnit> per =
      daily ? MetricUnit{"24 h", 0, "24 h"} : prefixed_unit(parts.back());
  if (parts.size() > 2 || !unit || !per) return std::nullopt;
  return MetricUnit{unit->base + "/" + per->base, unit->power - per->power,
                    unit->spelling + "/" + per->spelling};
}

}  // namespace

std::optional<std::string> known_unit(std::string_view unit) {
  const auto metric = metric_unit(unit);
  return metric ? std::optional(metric->spelling) : std::nullopt;
}

std::optional<double> unit_factor(std::string_view from, std::string_view to) {
  const auto source = metric_unit(from);
  const auto target = metric_unit(to);
  if (!source || !target) return same_word(from, to) ? std::optional(1.0) : std::nullopt;
  if (source->base != target->base) return std::nullopt;
  return std::pow(10.0, source->power - target->power);
}

double convert_value(double value, double factor) {
  if (factor == 1) return value;
  double product = value * factor;
  std::array<char, 32> digits{};
  const auto written = std::to_chars(digits.data(), digits.data() + digits.size(), product,
                                     std::chars_format::scientific, 14);
  std::from_chars(digits.data(), written.ptr, product);
  return product;
}

void convert_unit(Cohort& cohort, std::string_view to) {
  if (cohort.unit.empty()) {
    throw InputError(
        fmt::format("{}: the values' unit is not declared; give it with --unit, as in --unit {}.",
                    cohort.file, to));
  }
  const auto factor = unit_factor(cohort.unit, to);
  if (!factor) {
    throw InputError(fmt::format("{}: values in {} cannot be converted to {}; check --unit.",
                                 cohort.file, cohort.unit, to));
  }
  for (Patient& patient : cohort.patients) {
    for (Visit& visit : patient.visits) visit.value = convert_value(visit.value, *factor);
    for (Visit& sum : patient.partial_sums) sum.value = convert_value(sum.value, *factor);
  }
  cohort.unit = to;
}

std::optional<double> days_in(std::string_view time_unit) {
  if (is_one_of(time_unit, {"days", "day", "d"})) return 1;
  if (is_one_of(time_unit, {"hours", "hour", "h", "hr", "hrs"})) return 1.0 / 24;
  if (is_one_of(time_unit, {"weeks", "week", "w", "wk", "wks"})) return 7;
  if (is_one_of(time_unit, {"months", "month", "mo", "mos"})) return days_per_year / 12;
  if (is_one_of(time_unit, {"years", "year", "y", "yr", "yrs"})) return days_per_year;
  return std::nullopt;
}

std::string date_or_blank(const Patient& patient, double day) {
  return patient.start_date ? iso_date(*patient.start_date + day) : "";
}

}  // namespace nadir
