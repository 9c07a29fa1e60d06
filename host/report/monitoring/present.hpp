// The files and reports of the monitoring analyses.
#pragma once

#include "host/analysis/monitoring/forecast/predict.hpp"
#include "host/analysis/monitoring/forecast/study.hpp"
#include "host/analysis/monitoring/impute/completion.hpp"
#include "host/analysis/monitoring/simulate_cml.hpp"
#include "host/io/csv_writer.hpp"
#include "host/report/result.hpp"

namespace nadir::monitoring {

/// imputed.csv, coefficients.csv, grid.csv, masked.csv and, with dispensings, adherence.csv.
void present(const Completion& completion, Result& result);

/// The columns of a study's forecasts.csv, and some of its rows.
std::vector<std::string> forecast_columns();
void write_forecasts(const ForecastStudy& study, const TaskForecasts& test, CsvWriter& csv);
/// scores.csv, scores_by_time.csv, forecaster.json and any comparison.csv.
void present(const ForecastStudy& study, Result& result);

/// forecasts.csv, and a printable page for at most `pages` patients.
void present(const Prediction& prediction, std::size_t pages, Result& result);

/// Simulates into measurements.csv, patients.csv, dispensings.csv and truth.csv.
void present(const CmlScenario& scenario, const Context& context, Result& result);

}  // namespace nadir::monitoring
