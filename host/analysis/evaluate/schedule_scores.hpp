// What the schedules of the monitoring study come to, in one replicate and over all of them.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/analysis/evaluate/schedule.hpp"
#include "host/analysis/evaluate/study_scores.hpp"

namespace nadir {

struct ScheduleMetric {
  enum : std::size_t { tests_saved, mean_delay, late, inferred, premature, progressions, count };
  /// Those with intervals come first.
  static constexpr std::size_t with_intervals = 3;
  static constexpr std::array<std::string_view, count> names{
      "tests_saved", "mean_delay", "late", "inferred", "premature", "progressions"};
};

/// NaN where there is no test to save, or no progression to find.
std::array<double, ScheduleMetric::count> schedule_metrics(std::span<const ReplayOutcome> outcomes,
                                                           double late_after);

/// A model's advice at one risk limit, or a fixed schedule.
struct TestSchedule {
  std::string model;
  double risk_limit = undefined;
  double gap = undefined;  ///< days, if it is fixed

  bool fixed() const { return gap > 0; }
};

/// A replicate's rows, for each model's advice at each risk limit and then each fixed schedule.
using ScheduleRows = std::vector<std::vector<Datum>>;
/// On its test patients, with what it learned from its training patients.
ScheduleRows replay_replicate(const Study& study, std::size_t replicate, const QuickModel& quick,
                              const Correction& correction, const Context& context);

struct ScheduleSummary {
  TestSchedule schedule;
  std::array<MetricSummary, ScheduleMetric::count> metrics;
};

/// Of the rows of all replicates, with the intervals that `scores` gives.
std::vector<ScheduleSummary> summarise_schedules(std::span<const ScheduleRows> replicates,
                                                 const StudyScores& scores);

/// schedule.csv.
ResultTable schedule_table(std::span<const ScheduleSummary> summaries);

/// A sentence on the first model's middle limit, and the fixed schedule that saves most nearly as
/// many tests. Empty if there was no test to save.
std::string describe_schedules(std::span<const ScheduleSummary> summaries);

}  // namespace nadir
