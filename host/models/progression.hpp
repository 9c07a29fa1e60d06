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

/// A progression rule as the user states it, before the unit of the values is known.
struct RuleOptions {
  std::string name;     ///< "imwg", "recist", "psa", "mmr" or "custom"
  bool chosen = false;  ///< by the user; the default rule is only for units like its own
  std::string unit;     ///< empty if the rule is in the unit of the values, whatever that is
  ProgressionRule stated;

  /// The rule for values in `values_unit`. Throws InputError if that is undeclared or does not
  /// suit.
  ProgressionRule in_unit(std::string_view values_unit) const;
};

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
