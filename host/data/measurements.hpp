// The steps from a table of measurements to a Cohort: which rows, what times, what values.
#pragma once

#include <optional>
#include <span>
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
  std::vector<std::size_t> rows;    ///< those still in use
  std::vector<Visit> visits;        ///< one for each of `rows`, once the values are read
  std::vector<std::size_t> owners;  ///< and its index in `cohort.patients`
  Cohort cohort;                    ///< sources.front() is the table

  std::optional<std::size_t> baseline_column;
  std::vector<std::size_t> partial_sums;  ///< the rows whose sum lacks some lesions, ascending

  std::vector<std::pair<std::string, std::string>> columns_found;  ///< as in Dataset
  bool time_unit_assumed = false;  ///< days, for want of any stated unit

  /// The column `named` by the setting `key`, else the first of `usual`; "none" means no column.
  std::optional<std::size_t> column(const std::string& named, std::string_view key,
                                    const Names& usual);
  const std::string& name(std::size_t column) const { return table.columns()[column]; }
  void note(std::string fact) { cohort.sources.front().notes.push_back(std::move(fact)); }
  bool is_baseline(std::size_t row) const;
  bool is_partial_sum(std::size_t row) const;
  void leave_out(std::size_t row, std::string reason);
};

inline constexpr std::string_view no_value_reason = "no value";

/// There may be no patients. Start dates may come from `patients`.
Measurements read_cohort(const Table& table, const std::optional<PatientTable>& patients,
                         const InputOptions& options, ValueColumn need);

/// Keeps the observations of one marker: no doses, other markers, or rows not meant for analysis.
void select_observations(Measurements& input);

/// Keeps the rows with a result, and makes a visit for each, in one unit and with no time yet.
void read_values(Measurements& input);

/// Sets the visits' times, NaN where missing, and the patients' start dates where known.
void read_times(Measurements& input);

/// The days in the unit that a name such as "Time (weeks)", "time_weeks" or "week" states.
std::optional<double> days_in_name(std::string_view column_name);

/// The days in `options.time_unit`, if that is given.
std::optional<double> days_in_option(const InputOptions& options);

/// The days in the unit of a time column of another file than the cohort's own. Throws InputError
/// if that is not stated and the cohort's file stated one other than days.
double days_in_other_file(const Table& table, std::size_t column, const Cohort& cohort,
                          const InputOptions& options);

// The refusals of misreadings.cpp.

/// Times that are dates stored as numbers, days within a cycle, or at odds with dates beside them.
void refuse_misread_times(const Measurements& input);

/// A column `censored` that marks patients lost to follow-up, rather than results below a limit.
void refuse_follow_up_flag(const Measurements& input);

/// A code for a missing value, such as 999, among the `values` of these `rows` of a column.
void refuse_missing_code(const Table& table, std::size_t column, std::span<const std::size_t> rows,
                         std::span<const double> values, std::span<const double> codes);

/// Follow-up times in the patient file whose size shows another unit than the measurements'.
/// `days` is the unit that they were taken to have, and `longest` their maximum in days.
void refuse_misread_follow_up(const Table& table, std::size_t column, const Cohort& cohort,
                              double days, double longest);

}  // namespace nadir
