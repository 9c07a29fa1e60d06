// The monitoring study: a schedule of tests, replayed on the visits that patients really had.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "host/models/progression.hpp"

namespace nadir {

struct Context;
struct Correction;
struct ForecastSettings;
struct QuickModel;

struct ScheduleOptions {
  std::vector<double> risk_limits;   ///< ascending; without any there is no study
  std::vector<double> fixed_cycles;  ///< between the tests of each fixed schedule, ascending
  double late_after = 0;             ///< days of delay
  double leeway = 0;                 ///< the share of a gap by which a visit may overrun it
};

struct AdviceRequest {
  std::size_t patient = 0;
  const Patient* history = nullptr;  ///< holds the visits taken so far, and no others
  double day = 0;                    ///< of the last of them
  double level = 0;                  ///< a risk limit, or a fixed schedule's gap
};

/// The days until the next test, for each request. A patient's requests are neighbours.
using Adviser = std::function<std::vector<double>(std::span<const AdviceRequest>)>;

/// Its levels are gaps in days.
Adviser fixed_adviser();
/// `predict`'s advice, from a rough forecast. Its levels are risk limits. It keeps references.
Adviser curve_adviser(const QuickModel& quick, const Correction& correction,
                      ForecastSettings forecast, const Context& context);

/// What a schedule did for one patient. Tests are counted after the baseline.
struct ReplayOutcome {
  std::vector<double> days;  ///< of the real visits that it took
  double tests = 0;          ///< those, and any that it is charged past the end of the record
  double recorded_tests = 0;
  /// Days from the whole record's confirmation of progression to the schedule's; none without one.
  std::optional<double> delay;
  bool inferred = false;   ///< the record ended before the schedule had confirmed it
  bool missed = false;     ///< and by the schedule's own nadir the last value was not even high
  bool premature = false;  ///< it confirmed a progression when the whole record did not
};

/// For each level, then each patient. A high value, or a level of 0, takes the next visit without
/// advice. docs/relapse.md gives the rules.
std::vector<std::vector<ReplayOutcome>> replay_schedules(const ProgressionRule& rule,
                                                         std::span<const Patient* const> patients,
                                                         std::span<const double> levels,
                                                         double leeway, const Adviser& adviser);

}  // namespace nadir
