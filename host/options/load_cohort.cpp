#include "host/data/load_cohort.hpp"

#include "host/options/input_options.hpp"

namespace nadir {
namespace {

PatientTable patients_of_settings(const Settings& settings) {
  const InputOptions input = read_input_options(settings);
  if (input.patients.path.empty()) Dataset().patient_table();
  return PatientTable(read_table(input.patients, input, "--patients-sheet"), input);
}

Dataset tables_of_settings(const Cohort& cohort, const Settings& settings, bool series) {
  Dataset data{.input = read_input_options(settings)};
  if (PatientTable::given(settings)) data.patients.emplace(settings);
  if (!data.input.labs.path.empty()) {
    data.labs =
        std::make_shared<Table>(read_table(data.input.labs, data.input, "covariates.sheet"));
  } else if (series) {
    data.measurements = std::make_shared<Table>(read_table(cohort.file, settings));
  }
  return data;
}

}  // namespace

Cohort load_cohort(const std::string& file, const Settings& settings) {
  return load_dataset(file, read_input_options(settings)).cohort;
}
Cohort load_new_patients(const std::string& file, const Settings& settings, double days) {
  return load_new_patients(file, read_input_options(settings), days).cohort;
}
Cohort load_schedule(const std::string& file, const Settings& settings) {
  return load_schedule(file, read_input_options(settings)).cohort;
}
Table read_table(const std::string& file, const Settings& settings) {
  return read_table({file, settings.text("input.sheet")}, read_input_options(settings));
}
Table read_table(const std::string& file, const Settings& settings, std::string_view sheet_key) {
  return read_table({file, settings.text(sheet_key)}, read_input_options(settings), sheet_key);
}
std::size_t patient_column(const Table& table, const Settings& settings) {
  return patient_column(table, read_input_options(settings));
}
std::vector<double> read_dates(const Table& table, std::size_t column, const Settings& settings) {
  return read_dates(table, column, read_input_options(settings).date_order);
}
PatientTable::PatientTable(const Settings& settings)
    : PatientTable(patients_of_settings(settings)) {}
bool PatientTable::given(const Settings& settings) {
  return !settings.text("patients.file").empty();
}
Covariates::Covariates(const Cohort& cohort, const Settings& settings)
    : Covariates(tables_of_settings(cohort, settings, !settings.texts("covariates.series").empty()),
                 cohort, read_covariate_options(settings)) {}
Covariates::Covariates(const Cohort& cohort, const Settings& settings, const Encoding& encoding)
    : Covariates(tables_of_settings(cohort, settings, !encoding.series().empty()), cohort,
                 encoding) {}

}  // namespace nadir
