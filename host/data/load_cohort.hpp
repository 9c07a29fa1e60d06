// The readers that take Settings. New code calls those of dataset.hpp.
#pragma once

#include "host/data/covariates.hpp"
#include "host/options/settings.hpp"

namespace nadir {

Cohort load_cohort(const std::string& file, const Settings& settings);
Cohort load_new_patients(const std::string& file, const Settings& settings,
                         double fitted_days_per_time);
Cohort load_schedule(const std::string& file, const Settings& settings);
Table read_table(const std::string& file, const Settings& settings, std::string_view sheet_key);
std::size_t patient_column(const Table& table, const Settings& settings);
std::vector<double> read_dates(const Table& table, std::size_t column, const Settings& settings);

}  // namespace nadir
