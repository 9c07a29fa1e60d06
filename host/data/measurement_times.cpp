// Days since the start of treatment, from durations, CDISC study days or calendar dates.
#include <fmt/core.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/measurements.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

constexpr double longest_time = 1e7;  // in any unit; larger numbers are timestamps or mistakes
constexpr const char* time_unit_remedy = "give hours, days, weeks, months or years";

bool counts_study_days(const Measurements& input) {
  const std::string key = name_key(input.name(input.time_column));
  const bool cdisc = key == "ady" || (key.size() == 4 && key.ends_with("dy")) || key == "visitdy";
  return input.options.study_days.value_or(cdisc);
}

/// Multiplies each time by the days in the unit that its row states.
void apply_time_unit_column(Measurements& input, std::size_t column) {
  const Table& table = input.table;
  const auto given = days_in_option(input.options);
  for (std::size_t index = 0; index < input.visits.size(); ++index) {
    if (std::isnan(input.visits[index].time)) continue;
    const std::size_t row = input.rows[index];
    const auto days =
        is_missing(table.cell(row, column)) ? given : days_in(table.cell(row, column));
    if (!days)
      table.refuse(row, column, fmt::format("is not a unit of time; {}", time_unit_remedy));
    if (given && given != days)
      table.refuse(row, column, "contradicts --time-unit; leave that out");
    input.visits[index].time *= *days;
    if (*days != 1) input.cohort.days_per_time = *days;
  }
}

/// Turns the times into days, and returns the words for the unit that they were in.
std::string apply_time_unit(Measurements& input, std::optional<double> named) {
  const auto given = days_in_option(input.options);
  if (given && named && given != named) {
    throw OptionError("input.time_unit",
                      fmt::format("the column '{}' of {} is in another unit, so leave it out",
                                  input.name(input.time_column), input.table.file()));
  }
  if (const auto column = input.column(input.options.time_unit_column, "input.time_unit_column",
                                       column_names::time_unit);
      column && !named) {
    apply_time_unit_column(input, *column);
    return fmt::format("the unit of the column '{}'", input.name(*column));
  }
  if (!given && !named && !bracketed_ending(input.name(input.time_column)).empty()) {
    throw InputError(
        fmt::format("{}, column '{}': that is not a known unit of time; convert the times if need "
                    "be, and give --time-unit.",
                    input.table.file(), shortened(input.name(input.time_column))));
  }
  input.cohort.days_per_time = given.value_or(named.value_or(1));
  for (Visit& visit : input.visits) visit.time *= input.cohort.days_per_time;
  input.time_unit_assumed = !given && !named;
  if (given) return input.options.time_unit;
  return named ? "the unit that it names" : "days, since --time-unit is not given";
}

void read_durations(Measurements& input) {
  const std::size_t column = input.time_column;
  const bool study_days = counts_study_days(input);
  for (std::size_t index = 0; index < input.visits.size(); ++index) {
    const std::size_t row = input.rows[index];
    double time = input.table.plain_number(row, column);
    if (std::isnan(time)) time = input.table.number(row, column).value_or(NAN);
    time += 0.0;  // never -0
    if (std::abs(time) > longest_time) {
      input.table.refuse(row, column,
                         "is too large for a time since the start of treatment; correct it");
    }
    if (study_days && time == 0) {
      input.table.refuse(
          row, column,
          "is not a study day, as day 1 follows day -1; if these days do count from 0, "
          "give --set input.study_days=no");
    }
    input.visits[index].time = study_days && time > 0 ? time - 1 : time;
  }
  const std::string unit =
      apply_time_unit(input, study_days ? 1.0 : days_in_name(input.name(column)));
  input.note(fmt::format("Times: the column '{}', in {}.", input.name(column),
                         study_days ? "study days: day 1 is time 0, and there is no day 0" : unit));
}

/// Each patient's one date in a column of the measurements.
std::vector<double> agreed_dates(const Measurements& input, std::size_t column) {
  const std::vector<double> dates = read_dates(input.table, column, input.options.date_order);
  std::vector<double> agreed(input.cohort.patients.size(), NAN);
  for (std::size_t index = 0; index < input.owners.size(); ++index) {
    const double date = dates[input.rows[index]];
    double& start = agreed[input.owners[index]];
    if (std::isnan(start)) start = date;
    if (!std::isnan(date) && date != start) {
      input.table.refuse(
          input.rows[index], column,
          fmt::format("differs from the {} in another row of patient {}; "
                      "give each patient one start date",
                      iso_date(start), input.cohort.patients[input.owners[index]].id));
    }
  }
  return agreed;
}

/// From a column of the measurements or of the patient file; empty if neither has one.
std::vector<double> stated_start_dates(Measurements& input) {
  const Names names = column_names::named_or(input.options.start, column_names::start);
  if (const auto column = input.table.find(names)) {
    std::vector<double> dates = agreed_dates(input, *column);
    input.note(fmt::format("Start of treatment: the column '{}'.", input.name(*column)));
    return dates;
  }
  if (!input.patients) return {};
  const PatientTable& patients = *input.patients;
  const auto column = patients.table().find(names);
  if (!column) return {};
  std::vector<double> dates = patients.dates(input.cohort, *column);
  input.note(fmt::format("Start of treatment: the column '{}' of {}.",
                         patients.table().columns()[*column], patients.table().file()));
  input.cohort.sources.push_back(patients.table().source());
  return dates;
}

void set_start_dates(Cohort& cohort, const std::vector<double>& dates) {
  for (std::size_t patient = 0; patient < dates.size(); ++patient) {
    if (!std::isnan(dates[patient]))
      cohort.patients[patient].start_date = static_cast<int>(dates[patient]);
  }
}

void read_calendar_times(Measurements& input) {
  const std::vector<double> dates =
      read_dates(input.table, input.time_column, input.options.date_order);
  input.note(
      fmt::format("Times: the calendar dates of the column '{}'.", input.name(input.time_column)));
  std::vector<double> starts;
  if (input.options.start == "first-visit") {
    starts.assign(input.cohort.patients.size(), NAN);
    for (std::size_t index = 0; index < input.owners.size(); ++index) {
      double& start = starts[input.owners[index]];
      start = std::fmin(start, dates[input.rows[index]]);
    }
    input.note("Start of treatment: each patient's first result.");
  } else {
    starts = stated_start_dates(input);
  }
  if (starts.empty() && !input.owners.empty()) {
    throw InputError(fmt::format(
        "{}, column '{}': calendar dates need the start of treatment; name its column, here or in "
        "--patients, with --start-column, or give --start-column first-visit.",
        input.table.file(), input.name(input.time_column)));
  }
  set_start_dates(input.cohort, starts);
  for (std::size_t index = 0; index < input.owners.size(); ++index) {
    const std::size_t row = input.rows[index];
    if (std::isnan(starts[input.owners[index]]) && !std::isnan(dates[row])) {
      input.table.refuse(row, input.patient_column,
                         "has no date for the start of treatment; add it, or leave "
                         "the patient out with --where");
    }
    input.visits[index].time = dates[row] - starts[input.owners[index]];
  }
}

/// The start that a patient's dates and days imply, as LBDTC and LBDY do, if every row agrees.
std::vector<double> implied_start_dates(const Measurements& input) {
  const auto column = input.table.find(column_names::date);
  if (!column || input.cohort.days_per_time != 1) return {};
  const std::vector<double> dates = read_dates(input.table, *column, input.options.date_order);
  std::vector<double> starts(input.cohort.patients.size(), NAN);
  for (std::size_t index = 0; index < input.owners.size(); ++index) {
    const double start = dates[input.rows[index]] - std::floor(input.visits[index].time);
    if (!(std::abs(start) < 1e6)) continue;
    double& agreed = starts[input.owners[index]];
    if (std::isnan(agreed)) agreed = start;
    if (agreed != start) return {};
  }
  return starts;
}

/// Beside durations, dates only label the output, so a fault in them does not stop a run.
void find_start_dates_for_labels(Measurements& input) {
  try {
    const std::vector<double> stated = stated_start_dates(input);
    set_start_dates(input.cohort, stated.empty() ? implied_start_dates(input) : stated);
  } catch (const InputError& error) {
    input.note(fmt::format("Calendar dates are not used: {}", error.what()));
  }
}

}  // namespace

std::optional<double> days_in_name(std::string_view column_name) {
  for (const std::string_view word : split(bracketed_ending(column_name), ' ')) {
    if (const auto days = days_in(word)) return days;
  }
  if (const std::size_t gap = column_name.find_last_of("_ ."); gap != std::string_view::npos) {
    if (const auto days = days_in(column_name.substr(gap + 1))) return days;  // "time_wk"
  }
  const std::string key = name_key(column_name);
  for (const std::string_view unit :
       {"days", "day", "weeks", "week", "months", "month", "years", "year", "hours"}) {
    if (key.ends_with(unit) || key.starts_with(unit)) return days_in(unit);
  }
  return has_name(column_names::study_day, column_name) ? std::optional(1.0) : std::nullopt;
}

std::optional<double> days_in_option(const InputOptions& options) {
  const std::string& unit = options.time_unit;
  if (unit.empty()) return std::nullopt;
  if (!days_in(unit)) throw OptionError("input.time_unit", time_unit_remedy);
  return days_in(unit);
}

double days_in_other_file(const Table& table, std::size_t column, const Cohort& cohort,
                          const InputOptions& options) {
  if (const auto named = days_in_name(table.columns()[column])) return *named;
  if (const auto given = days_in_option(options)) return *given;
  if (cohort.days_per_time == 1) return 1;
  throw InputError(fmt::format(
      "{0}, column '{1}': its unit is not stated, and the times of {2} are not in days; "
      "give --time-unit if the two are alike, or name the column as in '{1} (days)'.",
      table.file(), table.columns()[column], cohort.file));
}

void read_times(Measurements& input) {
  const bool calendar = holds_dates(input.table, input.time_column) ||
                        has_name(column_names::date, input.name(input.time_column));
  if (calendar) return read_calendar_times(input);
  read_durations(input);
  if (!counts_study_days(input)) refuse_misread_times(input);
  find_start_dates_for_labels(input);
}

}  // namespace nadir
