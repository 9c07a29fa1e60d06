// The files and the report of each analysis's result.
#pragma once

#include "host/engine/batch.hpp"
#include "host/report/result.hpp"

namespace nadir {

// Only declared, so that a change to one analysis rebuilds only its own report.
struct Annotations;
struct Calibration;
struct CalibrationDesigns;
struct Evaluation;
struct OuDesign;
struct OuRecoveryStudy;
struct OuStudy;
struct Prediction;
struct SimulatedTrial;
struct StudyCohort;
struct Survival;

/// Writes summary.csv.
void present(const std::vector<Summary>& summaries, Result& result);
/// Writes that, and adds the shared parameters' table (also shown) and trace and rank plots.
/// Call it after adding the model's own sections: the table goes before them and the plots after.
void present(const FitResult& fit, Result& result);

/// Sentences for a methods paragraph: the sampler, its draws, and the convergence rule.
std::string sampling_methods(const FitResult& fit, const ConvergenceRule& rule);

/// Writes forecasts.csv, summary.csv and the report, with a page for each patient who has curves.
void present(const Prediction& prediction, Result& result);
/// Writes effects.csv, curves.csv, cox.csv, tests.csv and summary.csv.
void present(const Survival& study, Result& result);
/// Writes measurements.csv, patients.csv and truth.csv.
void present(const SimulatedTrial& trial, Result& result);
void present(const Evaluation& evaluation, Result& result);
void present(const Calibration& calibration, Result& result);
/// Writes series.csv, and groups.csv if the samples have groups.
void present(const Annotations& annotations, Result& result);
/// This also completes draws.nc, after which the fit's draws cannot be read.
void present(const OuStudy& study, Result& result);
void present(const OuRecoveryStudy& study, Result& result);
/// Simulates into measurements.csv, patients.csv and truth.csv.
void present(const OuDesign& design, const Context& context, Result& result);

/// As `present` left them in a shard's run.json.
StudyCohort recorded_cohort(const RunRecord& run);
CalibrationDesigns recorded_designs(const RunRecord& run);

}  // namespace nadir
