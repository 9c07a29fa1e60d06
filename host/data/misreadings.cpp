// Refusals of tables that can be read, but only as something that their author cannot have meant.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/measurements.hpp"

namespace nadir {
namespace {

/// Day 10,000 is in 1997 for R, in 1987 for SAS and in 1927 for Excel.
constexpr double least_serial_date = 10'000;
constexpr std::size_t values_to_judge_a_code = 20;
constexpr std::size_t patients_to_judge_follow_up = 10;

[[noreturn]] void refuse_time_column(const Measurements& input, std::string_view problem) {
  throw InputError(fmt::format("{}, column '{}': {}.", input.table.file(),
                               input.name(input.time_column), problem));
}

void refuse_serial_dates(const Measurements& input) {
  if (!input.time_unit_assumed) return;
  double least = NAN;
  for (const Visit& visit : input.visits) least = std::fmin(least, visit.time);
  if (!(least >= least_serial_date)) return;
  refuse_time_column(
      input, fmt::format("the earliest time is {:g}, so these look like dates stored as numbers; "
                         "write dates as 2021-03-31, or give --time-unit if they are durations",
                         least));
}

/// In "cycle 3, day 1" the day starts again with every cycle, and does not rise with it.
void refuse_day_of_period(const Measurements& input) {
  if (!is_one_of(name_key(input.name(input.time_column)), {"day", "days"})) return;
  const auto period = input.table.find({"cycle", "week", "month"});
  if (!period) return;
  std::map<std::pair<std::size_t, double>, double> first_days;  // by patient and period
  for (std::size_t index = 0; index < input.owners.size(); ++index) {
    std::string_view label = input.table.cell(input.rows[index], *period);
    label.remove_prefix(std::min(label.find_first_of("-0123456789"), label.size()));  // "C3"
    const double number = finite_number(label);
    if (std::isnan(number + input.visits[index].time)) continue;
    double& day = first_days.try_emplace({input.owners[index], number}, INFINITY).first->second;
    day = std::min(day, input.visits[index].time);
  }
  std::size_t steps = 0;
  std::size_t rises = 0;
  for (auto entry = first_days.begin(); entry != first_days.end(); ++entry) {
    const auto next = std::next(entry);
    if (next == first_days.end() || next->first.first != entry->first.first) continue;
    ++steps;
    rises += next->second > entry->second ? 1 : 0;
  }
  if (4 * rises >= 3 * steps) return;
  refuse_time_column(
      input, fmt::format("it does not rise with the column '{}', so it looks like the day within "
                         "that; add a column of days since the start of treatment, and name it "
                         "with --time-column",
                         input.name(*period)));
}

/// Planned times differ from the dates by a few days; a wrong unit or a time of day by far more.
void refuse_times_unlike_dates(const Measurements& input) {
  const auto column = input.table.find(column_names::date);
  if (!column) return;
  std::vector<double> dates;
  try {
    dates = read_dates(input.table, *column, input.options.date_order);
  } catch (const InputError&) {
    return;  // beside durations, a fault in the dates does not stop a run
  }
  std::vector<std::optional<std::size_t>> firsts(input.cohort.patients.size());
  std::size_t spans = 0;
  std::size_t agreeing = 0;
  for (std::size_t index = 0; index < input.owners.size(); ++index) {
    const double date = dates[input.rows[index]];
    if (std::isnan(date + input.visits[index].time)) continue;
    const std::size_t first = firsts[input.owners[index]].value_or(index);
    firsts[input.owners[index]] = first;
    const double elapsed = date - dates[input.rows[first]];
    if (std::abs(elapsed) < 7) continue;
    ++spans;
    const double error = input.visits[index].time - input.visits[first].time - elapsed;
    agreeing += std::abs(error) <= std::abs(elapsed) / 2 ? 1 : 0;
  }
  if (2 * agreeing >= spans) return;
  refuse_time_column(input,
                     fmt::format("the times disagree with the dates of the column '{}'; correct "
                                 "--time-unit, or name the column to trust with --time-column",
                                 input.name(*column)));
}

}  // namespace

void refuse_misread_times(const Measurements& input) {
  refuse_serial_dates(input);
  if (!input.options.time.empty()) return;
  refuse_day_of_period(input);
  refuse_times_unlike_dates(input);
}

void refuse_follow_up_flag(const Measurements& input) {
  const auto column = input.table.find({"censored", "CENS"});
  if (!column || !input.options.censored.empty()) return;
  std::size_t censored = 0;
  std::vector<const Patient*> never_seen;
  for (const Patient& patient : input.cohort.patients) {
    const auto count = static_cast<std::size_t>(
        std::ranges::count_if(patient.visits, [](const Visit& at) { return at.censored; }));
    censored += count;
    if (count == patient.visits.size() && count > 1) never_seen.push_back(&patient);
  }
  if (never_seen.size() < 3) return;
  std::vector<double> measured;
  for (const Patient& patient : input.cohort.patients) {
    for (const Visit& visit : patient.visits) {
      if (!visit.censored) measured.push_back(visit.value);
    }
  }
  if (measured.empty()) return;
  // A detection limit lies below the usual result.
  const double usual = median(measured);
  std::size_t suspect = 0;
  for (const Patient* patient : never_seen) {
    const auto is_large = [&](const Visit& visit) { return visit.value > usual; };
    if (std::ranges::any_of(patient->visits, is_large)) suspect += patient->visits.size();
  }
  if (2 * suspect <= censored) return;
  throw InputError(fmt::format(
      "{0}, column '{1}': it marks whole patients, large values and all, so it looks like censored "
      "follow-up; give --censored-column none, or --censored-column {1} if it does mark results "
      "below a limit.",
      input.table.file(), input.name(*column)));
}

void refuse_missing_code(const Table& table, std::size_t column, std::span<const std::size_t> rows,
                         std::span<const double> values, std::span<const double> codes) {
  const auto is_code = [&](double value) { return std::ranges::find(codes, value) != codes.end(); };
  std::vector<std::size_t> suspects;
  std::size_t others = 0;
  double least = INFINITY;
  double most = -INFINITY;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double value = values[index];
    if (is_code(value)) {
      suspects.push_back(index);
    } else if (!std::isnan(value)) {
      ++others;
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  if (others < values_to_judge_a_code) return;
  for (const std::size_t index : suspects) {
    if (std::max(values[index] - most, least - values[index]) <= 2 * (most - least)) continue;
    table.refuse(rows[index], column,
                 fmt::format("looks like a code for a missing value, as the others run from {:g} "
                             "to {:g}; leave the cell empty, or give --set input.suspect_codes= "
                             "if it is real",
                             least, most));
  }
}

void refuse_misread_follow_up(const Table& table, std::size_t column, const Cohort& cohort,
                              double days, double longest) {
  const std::string& name = table.columns()[column];
  if (days_in_name(name) || cohort.patients.size() < patients_to_judge_follow_up) return;
  double last_visit = 0;
  for (const Patient& patient : cohort.patients) {
    if (!patient.visits.empty()) last_visit = std::max(last_visit, patient.visits.back().time);
  }
  // Weeks read as days are 7 times too short. Survival may well outlast the visits, so too long
  // is certain only where days were read as months or years.
  const bool too_short = 5 * longest < last_visit;
  const bool too_long = days > 7 && longest > last_visit * days / 2;
  if (!(longest > 0 && last_visit > 0 && (too_short || too_long))) return;
  throw InputError(fmt::format(
      "{0}, column '{1}': the longest time comes to {2:.0f} days, while the measurements run to "
      "day {3:.0f}, so the units may differ; state the column's own, as in '{1} (days)' or "
      "'{1} (months)'.",
      table.file(), name, longest, last_visit));
}

}  // namespace nadir
