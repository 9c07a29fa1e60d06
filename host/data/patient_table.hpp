// The --patients file: facts about each patient, matched to a cohort by id.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/data/table.hpp"

namespace nadir {

struct Groups {
  std::vector<std::string> levels;  ///< in the order of id_less
  std::vector<int> of_patient;      ///< an index into `levels`; -1 for a missing value
};

struct TimeToEvent {
  double time = 0;        ///< days; NaN if the time or the status is missing
  bool happened = false;  ///< false if follow-up ended first
};

/// Each accessor gives one entry for each patient of `cohort`, in its order. It throws InputError,
/// naming the patient, if one is absent from the file or has rows that disagree in that column.
class PatientTable {
 public:
  explicit PatientTable(Table table, const InputOptions& options = {});

  const Table& table() const { return table_; }
  std::size_t id_column() const { return id_column_; }
  std::size_t patient_count() const { return rows_.size(); }
  bool has_patient(const std::string& id) const { return rows_.contains(id); }

  /// A row of `table()` for each patient.
  std::vector<std::size_t> rows(const Cohort& cohort, std::size_t column) const;

  Groups groups(const Cohort& cohort, std::string_view column) const;

  /// Days since 1970-01-01; NaN for a patient with no date, or one who is not in the file.
  std::vector<double> dates(const Cohort& cohort, std::size_t column) const;

  /// The names that `event` takes: "os" for os_time with os_event, and each PARAMCD of an ADTTE.
  std::vector<std::string> event_names() const;
  /// NAME_time is in the unit of `options.time_unit`. In an ADTTE, AVAL counts from day 1, and CNSR
  /// is 0 for an event.
  std::vector<TimeToEvent> event(const Cohort& cohort, std::string_view name) const;

 private:
  std::size_t named_column(std::string_view name) const;
  std::size_t agreed_row(const std::string& id, const std::vector<std::size_t>& rows,
                         std::size_t column) const;
  const std::vector<std::size_t>& rows_of(const std::string& id) const;
  std::vector<TimeToEvent> adtte_event(const Cohort& cohort, std::string_view name) const;

  Table table_;
  std::size_t id_column_;
  InputOptions options_;
  std::unordered_map<std::string, std::vector<std::size_t>> rows_;
};

}  // namespace nadir
