// A patient's observed values, read by the progression rule.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/cohort.hpp"
#include "kernels/reductions/progression.hpp"

namespace nadir {

/// A progression rule as the user states it, before the unit of the values is known.
struct RuleOptions {
  std::string name;     ///< as --rule takes it
  bool chosen = false;  ///< by the user; the default rule is only for units like its own
  std::string unit;     ///< empty if the rule is in the unit of the values, whatever that is
  ProgressionRule stated;
  /// For "imwg": its rules for serum, urine and light chains, in that order.
  std::vector<RuleOptions> assays;

  /// This rule, or the one of its `assays` that the marker's name or else the unit points to.
  /// Throws InputError if they leave a doubt.
  RuleOptions for_marker(std::string_view marker, std::string_view values_unit) const;

  /// The rule for values in `values_unit`. Throws InputError if that is undeclared or does not
  /// suit.
  ProgressionRule in_unit(std::string_view values_unit, std::string_view marker = {}) const;
};

/// "2 consecutive values at least 0.5 g/dL above the nadir and ...".
std::string describe_rule(const ProgressionRule& rule, std::string_view unit);

/// The records that a rule reads. Pass the patient where there is one: visits lack partial sums.
struct MarkerRecords {
  MarkerRecords(const Patient& patient)
      : visits(patient.visits), partial_sums(patient.partial_sums) {}
  MarkerRecords(const std::vector<Visit>& visits) : visits(visits) {}
  MarkerRecords(std::span<const Visit> visits) : visits(visits) {}

  std::span<const Visit> visits;
  std::span<const Visit> partial_sums;
};

/// One day's result. Of several on a day the lowest counts, so none confirms another.
struct Assessment {
  double time = 0;
  double value = 0;       ///< as the rule counts it
  Course<double> course;  ///< after it
};

/// From the baseline to day `cutoff`, on ascending days; all before treatment is at day 0. They go
/// on past progression. A partial sum is among them only if it is high.
std::vector<Assessment> assessments(const ProgressionRule& rule, const MarkerRecords& records,
                                    double cutoff = std::numeric_limits<double>::infinity());

struct Progression {
  double day = 0;        ///< by the rule's dating
  double confirmed = 0;  ///< when it became known
};

/// Where a patient stands on a given day. The course ends at progression.
struct Standing : Course<double> {
  std::optional<double> last_visit;
  std::optional<Progression> progression;  ///< if confirmed
};

/// From the records up to and including day `cutoff`.
Standing standing_at(const ProgressionRule& rule, const MarkerRecords& records,
                     double cutoff = std::numeric_limits<double>::infinity());

/// After this nadir, a value is high if it is above the result, which may be infinite.
double high_threshold(const ProgressionRule& rule, double nadir);

/// The paper's threshold, which lacks the clause on a large nadir.
double frozen_threshold(ProgressionRule rule, double nadir);

}  // namespace nadir
