// Short ways to write a patient's history and a rule.
#pragma once

#include <string>
#include <vector>

#include "host/models/progression.hpp"
#include "host/options/curve_options.hpp"
#include "host/options/settings.hpp"

namespace nadir::testing {

/// Every 28 days from day 0.
inline std::vector<Visit> monthly(const std::vector<double>& values) {
  std::vector<Visit> visits;
  for (const double value : values)
    visits.push_back({28.0 * static_cast<double>(visits.size()), value});
  return visits;
}

/// By default settings, but for `changes`.
inline ProgressionRule rule_named(const std::string& name, const std::string& unit,
                                  std::vector<Settings::Change> changes = {}) {
  changes.push_back({"progression.rule", name});
  return read_rule_options(Settings(changes)).in_unit(unit);
}

/// As the myeloma paper reads it: from the lowest value, with a censored one as 0.
inline ProgressionRule preset(const std::string& name, const std::string& unit) {
  static Settings settings(std::vector{Settings::Change{"run.published", "true"}});
  settings.set({"progression.rule", name});
  return read_rule_options(settings).in_unit(unit);
}

}  // namespace nadir::testing
