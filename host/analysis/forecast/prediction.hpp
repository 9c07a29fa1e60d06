// `predict`: a saved model and new patients in, a forecast for each patient out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/analysis/fit/patient_curve.hpp"
#include "host/data/dataset.hpp"
#include "host/engine/batch.hpp"
#include "host/models/curve_posterior.hpp"
#include "host/models/forecast/forecaster.hpp"
#include "host/models/saved_model.hpp"

namespace nadir {

struct NewPatient {
  const Patient* patient = nullptr;
  double landmark = 0;  ///< the last day kept, inclusive
};

/// Forecasts new patients from a saved model, each by itself and as one batch.
class Predictor {
 public:
  /// From any thread.
  using Done = std::function<void(std::size_t patient, const FitResult& fit, const Risk& risk)>;

  /// `model` must outlive it.
  Predictor(const SavedModel& model, const ForecastSettings& forecast, SamplerSettings sampler,
            double max_mcse, Target target);

  /// `design` has a row for each patient, or no columns. All patients use the random numbers of
  /// `key`, so a forecast does not depend on who else is in the batch.
  void run(std::span<const NewPatient> patients, const Design& design, FitKey key, const Done& done,
           const Context& context = {}) const;

 private:
  const SavedModel& model_;
  ForecastSettings forecast_;
  SamplerSettings sampler_;
  double max_mcse_;
  Target target_;
  PackedPopulation population_;
};

struct PredictOptions {
  ForecastOptions forecast;
  SamplerSettings sampler;
  std::optional<double> landmark_cycles;  ///< each patient's last visit unless given
  std::vector<double> cycles;             ///< at which risk is also given, if short of the horizon
  double risk_limit = 0;                  ///< allowed before the next visit
  double max_mcse = 0;
  std::size_t pages = 0;  ///< the first this many patients get their curves
};

/// What a patient's page draws.
struct ForecastCurves {
  PatientCurve marker;
  std::vector<double> days;   ///< after the landmark
  std::vector<double> risks;  ///< of progression by then
};

struct PatientForecast {
  double landmark = 0;  ///< day
  Standing standing;
  /// Of progression within each of Prediction::cycles.
  std::vector<double> risks;
  double mcse = 0;  ///< of the last
  /// Days from the landmark until the next visit is due, up to the horizon: see `safe_gap`.
  double longest_gap = 0;
  Verdict verdict;
  /// How the patient is unlike those of the fit; empty if in no way.
  std::string caution;
  std::optional<ForecastCurves> curves;
};

/// Everything but the model is in the unit of the new values.
struct Prediction {
  SavedModel model;
  Cohort cohort;
  ForecastSettings forecast;
  std::vector<double> cycles;  ///< ascending; the last is the horizon
  double risk_limit = 0;
  double correction_weight = 0;  ///< 0 if the forecasts are the curve's own
  std::string caution;           ///< about the fit, and so for every patient
  std::vector<PatientForecast> patients;
  ResultTable forecasts;         ///< a row a patient
  std::vector<Summary> summary;  ///< of their effects
  Findings findings;
};

Prediction predict(SavedModel model, const Dataset& data, const PredictOptions& options,
                   const Context& context = {});

/// "progressed", "high-unconfirmed" or "at-risk".
std::string standing_name(const Standing& standing);

}  // namespace nadir
