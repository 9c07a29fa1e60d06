// Small cohorts held in memory, and result files read back.
#pragma once

#include <gmock/gmock.h>

#include <cmath>

#include "host/analysis/monitoring/records.hpp"
#include "host/core/statistics.hpp"
#include "host/data/table.hpp"
#include "host/options/monitoring_options.hpp"
#include "tests/support/files.hpp"

namespace nadir::monitoring {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline std::vector<CmlPatient> simulated_patients(std::uint32_t count, const Settings& settings) {
  CmlScenario scenario = read_cml_scenario(settings);
  scenario.size = count;
  std::vector<CmlPatient> patients;
  simulate_cml(scenario, [&](const CmlPatient& patient) { patients.push_back(patient); });
  return patients;
}

inline Records records_of(std::vector<Patient> patients) {
  Records records{.cohort = {.patients = std::move(patients)}};
  records.grid = align(records.cohort, 90, records.format_of);
  return records;
}

inline Records records_of(const std::vector<CmlPatient>& simulated) {
  std::vector<Patient> patients;
  for (const CmlPatient& patient : simulated) patients.push_back(patient.record);
  Records records = records_of(patients);
  auto& age = records.covariates.variables.emplace_back();
  age.name = "age";
  for (const CmlPatient& patient : simulated) {
    records.supplies.emplace_back(patient.dispensings);
    age.values.push_back(patient.age);
  }
  return records;
}

class Csv {
 public:
  explicit Csv(const std::filesystem::path& file) : table_(read_table({file})) {}

  std::size_t rows() const { return table_.rows(); }
  std::string text(std::size_t row, std::string_view column) const {
    return std::string(table_.cell(row, table_.require({column}, "")));
  }
  double number(std::size_t row, std::string_view column) const {
    return table_.number(row, table_.require({column}, "")).value_or(undefined);
  }

 private:
  Table table_;
};

}  // namespace nadir::monitoring
