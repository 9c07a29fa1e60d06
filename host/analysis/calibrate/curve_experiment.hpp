// Cohorts from the prior of a curve model.
#pragma once

#include "host/analysis/calibrate/experiment.hpp"
#include "host/models/curve_model.hpp"

namespace nadir {

inline constexpr DesignDefaults curve_design_defaults{24, 28, Spacing::regular};

/// The settings with calibrate.instead in place of the defaults for fitting.
Settings with_calibration_priors(Settings settings);

/// Applies the baseline window to a schedule's times, whatever its values.
void prepare_curve_schedule(Cohort& schedule, const Settings& settings);

/// Simulates under `simulated` and fits under `fitted`. `covariates` has no columns, or a row for
/// each patient of the design's schedule. Throws InputError for a model that has no prior free of
/// the data.
Experiment curve_experiment(CurveKind curve, const TrialDesign& design, const Design& covariates,
                            Settings simulated, Settings fitted);

}  // namespace nadir
