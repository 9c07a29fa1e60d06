// A study's scores as tables, a figure and a verdict.
#pragma once

#include <string>

#include "host/analysis/monitoring/study.hpp"
#include "host/report/report.hpp"

namespace nadir::monitoring {

ResultTable scores_table(const StudyResult& study);
ResultTable scores_by_time_table(const StudyResult& study, const Grid& grid);
/// The two studies have the same tasks.
ResultTable comparison_table(const StudyResult& split_first, const StudyResult& impute_first);

Figure rmse_by_time_figure(const StudyResult& study, const Grid& grid, const Options& options);

/// The model with the lowest one-step error on the first input set; it may be the last value.
Model best_model(const StudyResult& study, const Options& options);

/// Compares the models with the last value; intervals that clearly cover too little are shortfalls.
void add_verdict(const StudyResult& study, const Options& options, Report& report);

}  // namespace nadir::monitoring
