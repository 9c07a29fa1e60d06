// The fit of a curve model to a whole cohort.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/analysis/fit/patient_curve.hpp"
#include "host/analysis/fit/predictive_check.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/data/covariates.hpp"
#include "host/engine/batch.hpp"
#include "host/models/error_choice.hpp"
#include "host/models/progression.hpp"
#include "host/models/saved_model.hpp"

namespace nadir {

struct FitOptions {
  ModelOptions model;
  SamplerSettings sampler;
  CovariateOptions covariates;
  /// The day up to which lab series are summarised.
  double lab_landmark = std::numeric_limits<double>::infinity();
  Pointwise log_likelihood = Pointwise::omit;
  ForecastOptions forecast;   ///< its rule is drawn, and a correction is learned for it
  std::string rule_settings;  ///< kept in the saved model, for `predict` to start from
  ShownPatients shown;
  std::size_t band_draws = 0;    ///< behind each shown patient's curve
  std::size_t fitted_draws = 1;  ///< behind each fitted value
  std::size_t worst_patients = 0;
  OutlierRule outlier;
  PredictiveRule check;
  bool posterior_predictive = false;  ///< too large to return: see `posterior_predictive`
};

struct CurveFitResult {
  FitOptions options;
  Cohort cohort;  ///< as fitted; its sources include those of the covariates
  ModelSpec model;
  std::vector<WeighedError> error_evidence;
  std::vector<std::string> covariate_columns;
  std::optional<ProgressionRule> rule;  ///< empty if the default one does not suit the unit
  FitResult sampled;                    ///< the draws, in the store "draws", and their summaries
  SavedModel saved;
  std::vector<std::size_t> shown;    ///< indices into `cohort.patients`
  std::vector<PatientCurve> curves;  ///< of those
  std::vector<FittedRow> rows;
  std::vector<std::size_t> outliers;  ///< indices into `rows`, worst first
  std::vector<std::size_t> worst;     ///< the patients whose values lie farthest from their curves
  std::vector<PatientCurve> worst_curves;
  std::optional<PredictiveCheck> check;
  Findings findings;
};

CurveFitResult fit_curve(const Dataset& data, const FitOptions& options,
                         const Context& context = {});

/// Adds the files that the covariates came from, and their rows left out, to the cohort's.
void add_provenance(Cohort& cohort, const Covariates& covariates);

/// Says which error the model has, and by how much that was preferred.
void add_error_choice(Findings& findings, const ModelChoice& choice, std::string_view unit);

}  // namespace nadir
