// A patient's observed values, read by the progression rule.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/cohort.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

class Settings;

/// The unit in which the [progression] settings are stated.
std::string rule_unit(const Settings& settings);

/// The rule for values in `unit`. Throws InputError if that is undeclared or not convertible.
ProgressionRule read_progression_rule(const Settings& settings, std::string_view unit);

/// "2 consecutive values at least 0.5 g/dL above the nadir and ...".
std::string describe_rule(const ProgressionRule& rule, std::string_view unit);

/// What the rule counts on one day: the lowest of its values, with 0 for a censored one.
struct Assessment {
  double time = 0;
  double value = 0;
};

std::vector<Assessment> assessments(const ProgressionRule& rule, std::span<const Visit> visits);

struct Progression {
  double day = 0;        ///< by the rule's dating
  double confirmed = 0;  ///< when it became known
};

/// Where a patient stands on a given day.
struct Standing {
  double nadir = std::numeric_limits<double>::infinity();
  int high_values = 0;    ///< in a row, up to the last assessment
  double first_high = 0;  ///< the day of the first of those
  std::optional<double> last_visit;
  std::optional<Progression> progression;  ///< if confirmed; the nadir is then the one before it
};

/// From the visits up to and including day `cutoff`.
Standing standing_at(const ProgressionRule& rule, std::span<const Visit> visits,
                     double cutoff = std::numeric_limits<double>::infinity());

/// After this nadir, a value is high if it is above the result, which may be infinite.
double high_threshold(const ProgressionRule& rule, double nadir);

/// The paper's threshold, which lacks the clause on a large nadir.
double frozen_threshold(ProgressionRule rule, double nadir);

}  // namespace nadir
