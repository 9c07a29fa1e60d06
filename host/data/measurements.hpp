// The steps from a table of measurements to a Cohort: which rows, what times, what values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/data/patient_table.hpp"
#include "host/data/table.hpp"

namespace nadir {

/// A lab series is required too, but its unit comes from --lab-series and not from --unit.
enum class ValueColumn { required, optional, lab_series };

/// A table that is being read as one marker's measurements.
struct Measurements {
  const Table& table;
  const std::optional<PatientTable>& patients;
  const InputOptions& options;
  ValueColumn need = ValueColumn::required;
  std::size_t patient_column = 0;
  std::size_t time_column = 0;
  std::size_t value_column = 0;
  std::vector<std::size_t> rows;  ///< those still in use
  Cohort cohort;                  ///< sources.front() is the table

  std::vector<std::pair<std::string, std::string>> columns_found;  ///< as in Dataset
  bool time_unit_assumed = false;  ///< days, for want of any stated unit

  /// The column `named` by the setting `key`, else the first of `usual`; "none" means no column.
  std::optional<std::size_t> column(const std::string& named, std::string_view key,
                                    const Names& usual);
  const std::string& name(std::size_t column) const { return table.columns()[column]; }
  void note(std::string fact) { cohort.sources.front().notes.push_back(std::move(fact)); }
  void leave_out(std::size_t row, std::string reason);
};

inline constexpr std::string_view no_value_reason = "no value";

/// A cohort, and the settings that name the columns that it came from.
struct Reading {
  Cohort cohort;
  std::vector<std::pair<std::string, std::string>> columns_found;
  bool time_unit_assumed = false;
};

/// There may be no patients. Start dates may come from `patients`.
Reading read_cohort(const Table& table, const std::optional<PatientTable>& patients,
                    const InputOptions& options, ValueColumn need);

/// Keeps the observations of one marker: no doses, other markers, or rows not meant for analysis.
void select_observations(Measurements& input);

/// Keeps the rows with a result, and returns a visit for each, in one unit and with no time yet.
std::vector<Visit> read_values(Measurements& input);

/// Sets the times of `visits`, NaN where missing, and the patients' start dates where known.
/// `owners` are the rows' indices in `input.cohort.patients`.
void read_times(Measurements& input, const std::vector<std::size_t>& owners,
                std::vector<Visit>& visits);

/// The days in the unit that a name such as "Time (weeks)", "time_weeks" or "week" states.
std::optional<double> days_in_name(std::string_view column_name);

/// The days in `options.time_unit`, if that is given.
std::optional<double> days_in_option(const InputOptions& options);

/// The days in the unit of a time column of another file than the cohort's own. Throws InputError
/// if that is not stated and the cohort's file stated one other than days.
double days_in_other_file(const Table& table, std::size_t column, const Cohort& cohort,
                          const InputOptions& options);

}  // namespace nadir
