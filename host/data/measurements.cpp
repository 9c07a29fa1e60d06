#include "host/data/measurements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/large_buffers.hpp"
#include "host/data/table_builder.hpp"

namespace nadir {
namespace {

/// "08:30"
bool holds_times_of_day(const Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::string_view cell = table.cell(row, column);
    if (!is_missing(cell)) return !take_digits(cell).empty() && cell.starts_with(':');
  }
  return false;
}

/// False if the table may lack a column of values, and does.
bool find_main_columns(Measurements& input) {
  const Table& table = input.table;
  const auto required = [&](const std::string& named, std::string_view key, const Names& usual,
                            std::string_view remedy) {
    const std::size_t column = table.require(column_names::named_or(named, usual), remedy);
    input.columns_found.emplace_back(key, input.name(column));
    return column;
  };
  input.patient_column = required(input.options.patient, "input.patient", column_names::patient,
                                  "name the column of patient ids with --patient-column");
  input.note(fmt::format("Patients: the column '{}'.", input.name(input.patient_column)));
  Names times = column_names::time;
  if (const auto clock = table.find(column_names::date) ? table.find({"time"}) : std::nullopt;
      clock && holds_times_of_day(table, *clock)) {
    std::erase(times, "time");
  }
  times.insert(times.end(), column_names::date.begin(), column_names::date.end());
  input.time_column = required(input.options.time, "input.time", times,
                               "name the column of times or dates with --time-column");

  // A marker is a column of its own unless a column names each row's marker.
  const std::string& marker = input.options.marker;
  Names values = column_names::value;
  if (!marker.empty())
    values.insert(table.find(column_names::marker) ? values.end() : values.begin(), marker);
  if (input.options.value.empty() && !table.find(values)) {
    if (input.need == ValueColumn::optional) return false;
    values = {marker.empty() ? "value" : std::string_view(marker)};
  }
  input.value_column = required(input.options.value, "input.value", values,
                                "name the column of results with --value-column");
  return true;
}

/// Numbers ids as they are met, whatever their letter case. It probes one flat array, which on
/// shuffled rows is several times as fast as std::unordered_map.
class IdNumbers {
 public:
  std::size_t number(std::string_view id) {
    if (2 * ids_.size() >= slots_.size()) grow();
    std::uint32_t& slot = slot_of(id);
    if (slot == 0) {
      ids_.emplace_back(id);
      slot = static_cast<std::uint32_t>(ids_.size());
    }
    return slot - 1;
  }

  std::vector<std::string>& ids() { return ids_; }

 private:
  std::uint32_t& slot_of(std::string_view id) {
    std::uint64_t hash = 0;  // setting bit 5 folds the case of letters
    for (const char letter : id)
      hash = (hash + static_cast<unsigned char>(letter | 0x20)) * 0x9E3779B97F4A7C15U;
    for (std::uint64_t slot = hash >> 32U;; ++slot) {
      std::uint32_t& entry = slots_[slot & (slots_.size() - 1)];
      if (entry == 0 || ids_[entry - 1] == id || same_word(ids_[entry - 1], id)) return entry;
    }
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(4 * slots_.size(), 1024), 0);
    for (std::uint32_t number = 0; number < ids_.size(); ++number)
      slot_of(ids_[number]) = number + 1;
  }

  std::vector<std::string> ids_;
  std::vector<std::uint32_t> slots_;  // an id's number plus 1; 0 is free
};

/// Lists the patients in the order of their ids, and finds each row's.
void list_patients(Measurements& input) {
  const Table& table = input.table;
  const int most = input.options.limits.patients;
  IdNumbers numbers;
  std::vector<std::string>& ids = numbers.ids();
  std::vector<std::size_t>& owners = input.owners;
  reserve_large(owners, input.rows.size());
  for (const std::size_t row : input.rows) {
    const std::string_view id = table.cell(row, input.patient_column);
    if (!owners.empty() && ids[owners.back()] == id) {
      owners.push_back(owners.back());
      continue;
    }
    if (is_missing(id))
      table.refuse(row, input.patient_column, "is not a patient id; give every result its patient");
    if (id.find("E+") != std::string_view::npos &&
        parse_number(id, id.find(',') < id.size() ? DecimalMark::comma : DecimalMark::point)) {
      table.refuse(row, input.patient_column,
                   "is a long id that a spreadsheet has rounded, which merges patients; export the "
                   "column as text");
    }
    owners.push_back(numbers.number(id));
    if (ids[owners.back()] != id) {
      table.refuse(row, input.patient_column,
                   fmt::format("differs from the id '{}' only in letter case; spell "
                               "them alike if they are one patient, or rename one",
                               shortened(ids[owners.back()])));
    }
    if (std::ssize(ids) > most)
      check_limit(static_cast<double>(ids.size()), most, "patients", "patients", table.file());
  }

  std::vector<std::size_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  const auto by_id = [&](std::size_t left, std::size_t right) {
    return id_less(ids[left], ids[right]);
  };
  if (!std::ranges::is_sorted(order, by_id)) std::ranges::stable_sort(order, by_id);
  std::vector<std::size_t> ranks(ids.size());
  input.cohort.patients.resize(ids.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    ranks[order[rank]] = rank;
    input.cohort.patients[rank].id = std::move(ids[order[rank]]);
  }
  for (std::size_t& owner : owners) owner = ranks[owner];
}

void give_visits_to_patients(Measurements& input) {
  std::vector<Patient>& patients = input.cohort.patients;
  std::vector<std::uint32_t> counts(patients.size());
  for (const std::size_t owner : input.owners) ++counts[owner];
  for (std::size_t patient = 0; patient < patients.size(); ++patient)
    patients[patient].visits.reserve(counts[patient]);
  for (std::size_t index = 0; index < input.visits.size(); ++index) {
    const std::size_t row = input.rows[index];
    Visit& visit = input.visits[index];
    Patient& patient = patients[input.owners[index]];
    visit.baseline = input.is_baseline(row);
    if (std::isnan(visit.time)) {
      input.leave_out(row, "no time");
    } else if (input.is_partial_sum(row)) {
      input.leave_out(row, "a partial sum, which counts only as proof of progression");
      patient.partial_sums.push_back(visit);
    } else {
      patient.visits.push_back(visit);
    }
  }
  const auto earlier = [](const Visit& left, const Visit& right) {
    return std::tie(left.time, left.value, left.censored, left.row) <
           std::tie(right.time, right.value, right.censored, right.row);
  };
  for (Patient& patient : patients) {
    std::ranges::sort(patient.partial_sums, earlier);
    if (std::ranges::is_sorted(patient.visits, earlier)) continue;
    std::ranges::sort(patient.visits, earlier);
  }
  std::erase_if(patients, [](const Patient& patient) { return patient.visits.empty(); });
}

void plan_visits(Measurements& input) {
  for (const std::size_t row : input.rows)
    input.visits.push_back({.value = 1, .row = input.table.line(row)});
}

void list_lost_patients(Cohort& cohort) {
  std::ranges::sort(cohort.left_out, {}, &LeftOut::row);
  std::set<std::string, decltype(&id_less)> lost(id_less);
  for (const LeftOut& entry : cohort.left_out) {
    if (!is_missing(entry.patient) && !find_patient(cohort, entry.patient))
      lost.insert(entry.patient);
  }
  for (const std::string& id : lost)
    cohort.left_out.push_back({cohort.file, 0, id, "no usable row"});
}

}  // namespace

std::optional<std::size_t> Measurements::column(const std::string& named, std::string_view key,
                                                const Names& usual) {
  if (named == "none") return std::nullopt;
  if (!named.empty()) return table.require({named}, fmt::format("correct the setting {}", key));
  const auto found = table.find(usual);
  if (found) columns_found.emplace_back(key, name(*found));
  return found;
}

bool Measurements::is_baseline(std::size_t row) const {
  return baseline_column && parse_flag(table.cell(row, *baseline_column)) == true;
}

bool Measurements::is_partial_sum(std::size_t row) const {
  return std::ranges::binary_search(partial_sums, row);
}

void Measurements::leave_out(std::size_t row, std::string reason) {
  cohort.left_out.push_back({table.file(), table.line(row),
                             std::string(table.cell(row, patient_column)), std::move(reason)});
}

Measurements read_cohort(const Table& table, const std::optional<PatientTable>& patients,
                         const InputOptions& options, ValueColumn need) {
  Measurements input{table, patients, options, need};
  input.cohort.file = table.file();
  input.cohort.sources = {table.source()};
  reserve_large(input.rows, table.rows());
  input.rows.resize(table.rows());
  std::iota(input.rows.begin(), input.rows.end(), 0);

  const bool has_values = find_main_columns(input);
  select_observations(input);
  has_values ? read_values(input) : plan_visits(input);
  list_patients(input);
  read_times(input);
  give_visits_to_patients(input);
  refuse_follow_up_flag(input);
  list_lost_patients(input.cohort);
  return input;
}

}  // namespace nadir
