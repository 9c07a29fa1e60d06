// Everything that an analysis knows of its patients, in memory.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/data/input.hpp"
#include "host/data/patient_table.hpp"
#include "host/data/table.hpp"

namespace nadir {

/// `Dataset{cohort}` is a whole data set. PatientTable and Covariates match patients by id, so they
/// serve any cohort that an analysis makes from this one.
struct Dataset {
  /// Every patient has a visit. Times before treatment, zeros and negative values are kept.
  Cohort cohort;
  std::optional<PatientTable> patients;
  /// The table that the cohort came from, for its other markers and columns. Null if there is none.
  std::shared_ptr<const Table> measurements;
  /// Null if any lab series are among the measurements.
  std::shared_ptr<const Table> labs;
  InputOptions input;
  /// The settings that would name the columns that were found, such as {"input.time", "ADY"}.
  std::vector<std::pair<std::string, std::string>> columns_found;

  /// Throws InputError, asking for --patients, if there is none.
  const PatientTable& patient_table() const;
  /// Another marker of `measurements`, in its own unit.
  Cohort other_marker(const std::string& marker) const;
};

/// The patient file alone, if `input` names one.
std::optional<PatientTable> load_patients(const InputOptions& input);

/// Reads one marker's measurements, and the patient and lab files that `input` names.
Dataset load_dataset(const std::string& file, const InputOptions& input = {});

/// As load_dataset, for a saved model whose own file had this Cohort::days_per_time. The patient
/// file may be a whole clinic's, so its other patients are not listed as left out.
Dataset load_new_patients(const std::string& file, const InputOptions& input,
                          double fitted_days_per_time);

/// As load_dataset, but a planned trial's table needs no column of values: each is then 1.
Dataset load_schedule(const std::string& file, const InputOptions& input);

/// As load_dataset, from tables whose rows are already selected: see make_table.
Dataset make_dataset(Table measurements, std::optional<Table> patients = {},
                     std::optional<Table> labs = {}, const InputOptions& input = {});

}  // namespace nadir
