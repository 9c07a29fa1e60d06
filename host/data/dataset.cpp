#include "host/data/dataset.hpp"

#include <fmt/core.h>

#include <set>

#include "host/core/errors.hpp"
#include "host/data/measurements.hpp"

namespace nadir {
namespace {

Dataset read_tables(const std::string& file, const InputOptions& input) {
  Dataset data{
      .measurements = std::make_shared<Table>(read_table({file, input.sheet, input.where}, input)),
      .input = input};
  data.patients = load_patients(input);
  if (!input.labs.path.empty())
    data.labs = std::make_shared<Table>(read_table(input.labs, input, "covariates.sheet"));
  return data;
}

Measurements usable_reading(const Dataset& data, const InputOptions& input, ValueColumn need) {
  Measurements reading = read_cohort(*data.measurements, data.patients, input, need);
  if (!reading.cohort.patients.empty()) return reading;
  const LeftOut& first = reading.cohort.left_out.at(0);
  throw InputError(fmt::format(
      "{}, row {}: {}, and no other row can be used either; check the columns of times and values.",
      first.file, first.row, first.reason));
}

void list_unmeasured_patients(Cohort& cohort, const PatientTable& patients) {
  const Table& table = patients.table();
  std::set<std::string, std::less<>> listed;
  for (const LeftOut& entry : cohort.left_out) {
    if (entry.row == 0) listed.insert(entry.patient);
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view id = table.cell(row, patients.id_column());
    if (is_missing(id) || find_patient(cohort, id) || !listed.emplace(id).second) continue;
    cohort.left_out.push_back(
        {table.file(), 0, std::string(id), "in the patient file, with no measurement in use"});
  }
}

Dataset with_cohort(Dataset data, ValueColumn need) {
  Measurements reading = usable_reading(data, data.input, need);
  data.cohort = std::move(reading.cohort);
  data.columns_found = std::move(reading.columns_found);
  if (data.patients) list_unmeasured_patients(data.cohort, *data.patients);
  return data;
}

}  // namespace

const PatientTable& Dataset::patient_table() const {
  if (patients) return *patients;
  throw InputError("This needs a table with one row for each patient; give it with --patients.");
}

Cohort Dataset::other_marker(const std::string& marker) const {
  if (!measurements) throw InputError("The data hold no marker '" + marker + "'; leave it out.");
  InputOptions other = input;
  other.marker = marker;
  other.unit.clear();
  return usable_reading(*this, other, ValueColumn::required).cohort;
}

std::optional<PatientTable> load_patients(const InputOptions& input) {
  if (input.patients.path.empty()) return {};
  return PatientTable(read_table(input.patients, input, "--patients-sheet"), input);
}

Dataset load_dataset(const std::string& file, const InputOptions& input) {
  return with_cohort(read_tables(file, input), ValueColumn::required);
}

Dataset load_new_patients(const std::string& file, const InputOptions& input,
                          double fitted_days_per_time) {
  Dataset data = read_tables(file, input);
  Measurements reading = usable_reading(data, input, ValueColumn::required);
  if (reading.time_unit_assumed && fitted_days_per_time != 1) {
    throw InputError(file +
                     ": its times have no stated unit, and those that the model learned from were "
                     "not in days; give --time-unit.");
  }
  data.cohort = std::move(reading.cohort);
  return data;
}

Dataset load_schedule(const std::string& file, const InputOptions& input) {
  return with_cohort(read_tables(file, input), ValueColumn::optional);
}

Dataset make_dataset(Table measurements, std::optional<Table> patients, std::optional<Table> labs,
                     const InputOptions& input) {
  Dataset data{.measurements = std::make_shared<Table>(std::move(measurements)), .input = input};
  if (patients) data.patients.emplace(std::move(*patients), input);
  if (labs) data.labs = std::make_shared<Table>(std::move(*labs));
  return with_cohort(std::move(data), ValueColumn::required);
}

}  // namespace nadir
