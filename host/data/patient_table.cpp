#include "host/data/patient_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/measurements.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

bool is_adtte(const Table& table) { return table.find({"AVAL"}) && table.find({"CNSR"}); }

double event_time(const Table& table, std::size_t row, std::size_t column) {
  const double time = table.number(row, column).value_or(NAN);
  if (time < 0) table.refuse(row, column, "is before the start of treatment; correct it");
  return time;
}

/// Days in the unit of an ADTTE row: AVALU, or the ending of PARAM, or days.
double adtte_days(const Table& table, std::size_t row, std::optional<std::size_t> unit,
                  std::optional<std::size_t> parameter) {
  if (unit && !is_missing(table.cell(row, *unit))) {
    const auto days = days_in(table.cell(row, *unit));
    if (!days) table.refuse(row, *unit, "is not a unit of time; give days, weeks, months or years");
    return *days;
  }
  return parameter ? days_in(bracketed_ending(table.cell(row, *parameter))).value_or(1) : 1;
}

}  // namespace

PatientTable::PatientTable(Table table, const InputOptions& options)
    : table_(std::move(table)),
      id_column_(
          options.patients_id.empty()
              ? patient_column(table_, options)
              : table_.require({options.patients_id}, "correct the setting patients.patient")),
      options_(options) {
  rows_.reserve(table_.rows());
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    rows_[std::string(table_.cell(row, id_column_))].push_back(row);
  }
  table_.note(fmt::format("Patients: the column '{}'.", table_.columns()[id_column_]));
}

std::size_t PatientTable::named_column(std::string_view name) const {
  return table_.require({name}, "name one of those, or add the column");
}

const std::vector<std::size_t>& PatientTable::rows_of(const std::string& id) const {
  const auto found = rows_.find(id);
  if (found != rows_.end()) return found->second;
  throw InputError(fmt::format(
      "{}, column '{}': there is no row for patient {} (the first id is '{}'); add one, or "
      "leave the patient out with --where.",
      table_.file(), table_.columns()[id_column_], shortened(id),
      shortened(table_.cell(0, id_column_))));
}

std::size_t PatientTable::agreed_row(const std::string& id, const std::vector<std::size_t>& rows,
                                     std::size_t column) const {
  const std::string_view first = table_.cell(rows.front(), column);
  for (std::size_t index = 1; index < rows.size(); ++index) {
    const std::string_view other = table_.cell(rows[index], column);
    if (same_word(first, other) || (is_missing(first) && is_missing(other))) continue;
    table_.refuse(rows[index], column,
                  fmt::format("differs from the '{}' in row {} for patient {}; give each patient "
                              "one value, or select rows with --patients-where",
                              shortened(first), table_.line(rows.front()), shortened(id)));
  }
  return rows.front();
}

std::vector<std::size_t> PatientTable::rows(const Cohort& cohort, std::size_t column) const {
  std::vector<std::size_t> chosen;
  chosen.reserve(cohort.patients.size());
  for (const Patient& patient : cohort.patients)
    chosen.push_back(agreed_row(patient.id, rows_of(patient.id), column));
  return chosen;
}

Groups PatientTable::groups(const Cohort& cohort, std::string_view column) const {
  const std::size_t index = named_column(column);
  const std::vector<std::size_t> chosen = rows(cohort, index);
  std::map<std::string_view, int> codes;  // of each spelling
  for (const std::size_t row : chosen) codes.emplace(table_.cell(row, index), -1);
  std::map<std::string, std::vector<std::string_view>, decltype(&id_less)> levels(id_less);
  for (const auto& [spelling, code] : codes) {
    if (!is_missing(spelling)) levels[lower_case(spelling)].push_back(spelling);
  }
  Groups groups;
  for (const auto& [level, spellings] : levels) {  // "Male" and "male" are one group
    for (const std::string_view spelling : spellings)
      codes[spelling] = static_cast<int>(groups.levels.size());
    groups.levels.emplace_back(spellings.front());
  }
  for (const std::size_t row : chosen) groups.of_patient.push_back(codes[table_.cell(row, index)]);
  return groups;
}

std::vector<double> PatientTable::dates(const Cohort& cohort, std::size_t column) const {
  const std::vector<double> of_row = read_dates(table_, column, options_.date_order);
  std::vector<double> of_patient;
  for (const Patient& patient : cohort.patients) {
    of_patient.push_back(has_patient(patient.id)
                             ? of_row[agreed_row(patient.id, rows_of(patient.id), column)]
                             : NAN);
  }
  return of_patient;
}

std::vector<std::string> PatientTable::event_names() const {
  std::vector<std::string> names;
  for (const std::string& column : table_.columns()) {
    const std::size_t ending = lower_case(column).rfind("event");
    if (ending == std::string::npos || ending + 5 != column.size()) continue;
    const std::string stem = column.substr(0, ending);
    if (!name_key(stem).empty() && table_.find({stem + "time"}))
      names.push_back(stem.substr(0, stem.find_last_not_of("_ .") + 1));
  }
  if (!is_adtte(table_)) return names;
  const auto parameter = table_.find({"PARAMCD"});
  std::set<std::string_view> codes;
  for (std::size_t row = 0; row < table_.rows(); ++row)
    codes.insert(parameter ? table_.cell(row, *parameter) : "AVAL");
  names.insert(names.end(), codes.begin(), codes.end());
  return names;
}

std::vector<TimeToEvent> PatientTable::event(const Cohort& cohort, std::string_view name) const {
  const auto time = table_.find({fmt::format("{}_time", name)});
  const auto status = table_.find({fmt::format("{}_event", name)});
  if (!time || !status) return adtte_event(cohort, name);
  const double days = days_in_other_file(table_, *time, cohort, options_);
  const std::vector<std::size_t> time_rows = rows(cohort, *time);
  const std::vector<std::size_t> status_rows = rows(cohort, *status);
  std::vector<TimeToEvent> events;
  double longest = 0;
  for (std::size_t patient = 0; patient < time_rows.size(); ++patient) {
    const auto happened = table_.flag(status_rows[patient], *status);
    events.push_back({happened ? days * event_time(table_, time_rows[patient], *time) : NAN,
                      happened.value_or(false)});
    longest = std::fmax(longest, events.back().time);
  }
  refuse_misread_follow_up(table_, *time, cohort, days, longest);
  return events;
}

std::vector<TimeToEvent> PatientTable::adtte_event(const Cohort& cohort,
                                                   std::string_view name) const {
  const std::vector<std::string> names = event_names();
  if (!is_one_of(name, names)) {
    throw InputError(
        fmt::format("{0} has no event '{1}'{2}; add the columns {1}_time and {1}_event, or give an "
                    "ADTTE table.",
                    table_.file(), name, names.empty() ? "" : ", only " + short_list(names)));
  }
  const std::size_t value = named_column("AVAL");
  const std::size_t censored = named_column("CNSR");
  const auto code = table_.find({"PARAMCD"});
  const auto unit = table_.find({"AVALU"});
  const auto parameter = table_.find({"PARAM"});
  // The dates settle the unit, which an ADTTE need not state.
  const auto start = table_.find({"STARTDT"});
  const auto end = table_.find({"ADT"});
  const bool dated = start && end && holds_dates(table_, *start) && holds_dates(table_, *end);
  const auto starts =
      dated ? read_dates(table_, *start, options_.date_order) : std::vector<double>();
  const auto ends = dated ? read_dates(table_, *end, options_.date_order) : std::vector<double>();

  std::vector<TimeToEvent> events;
  for (const Patient& patient : cohort.patients) {
    std::vector<std::size_t> own = rows_of(patient.id);
    if (code)
      std::erase_if(own,
                    [&](std::size_t row) { return !same_word(table_.cell(row, *code), name); });
    if (own.empty()) {
      throw InputError(fmt::format(
          "{}: patient {} has no row for {}; add one, or leave the patient out with --where.",
          table_.file(), shortened(patient.id), name));
    }
    const std::size_t row = agreed_row(patient.id, own, value);
    const auto reason = table_.number(agreed_row(patient.id, own, censored), censored);
    double days = event_time(table_, row, value) * adtte_days(table_, row, unit, parameter) - 1;
    if (dated && !std::isnan(days + ends[row] - starts[row])) days = ends[row] - starts[row];
    events.push_back({reason ? std::max(days, 0.0) : NAN, reason == 0.0});
  }
  return events;
}

}  // namespace nadir
