// Runs each job of this folder, and writes its tables and report.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/monitoring/saved_forecaster.hpp"
#include "host/analysis/monitoring/simulate_cml.hpp"
#include "host/report/result.hpp"

namespace nadir::monitoring {

/// imputed.csv, coefficients.csv, grid.csv, masked.csv and, with dispensings, adherence.csv.
void write_imputation(const Records& records, const Options& options, Result& result);

/// scores.csv, scores_by_time.csv, forecasts.csv, forecaster.json and, if forecast.compare is set,
/// comparison.csv.
void write_study(const Records& records, const Settings& settings, Result& result);

/// forecasts.csv, and a page for each of the first `pages` patients.
void write_prediction(const Records& records, const SavedForecaster& saved, std::size_t pages,
                      Result& result);

/// measurements.csv, patients.csv, dispensings.csv and truth.csv.
void write_cml_cohort(const CmlScenario& scenario, Result& result);

}  // namespace nadir::monitoring
