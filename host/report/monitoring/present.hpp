// The files and reports of the monitoring analyses.
#pragma once

#include "host/analysis/monitoring/forecast/predict.hpp"
#include "host/analysis/monitoring/forecast/study.hpp"
#include "host/analysis/monitoring/impute/completion.hpp"
#include "host/analysis/monitoring/simulate_cml.hpp"
#include "host/report/result.hpp"

namespace nadir::monitoring {

/// imputed.csv, coefficients.csv, grid.csv, masked.csv and, with dispensings, adherence.csv.
void present(const Completion& completion, Result& result);

/// scores.csv, scores_by_time.csv, forecasts.csv, forecaster.json and any comparison.csv.
void present(const ForecastStudy& study, Result& result);

/// forecasts.csv, and the patients' pages.
void present(const Prediction& prediction, Result& result);

/// measurements.csv, patients.csv, dispensings.csv and truth.csv.
void present(const CmlCohort& cohort, Result& result);

}  // namespace nadir::monitoring
