// `predict`: new patients' files and a saved model in, a forecast for each patient out.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/forecast/forecaster.hpp"
#include "host/models/saved_model.hpp"
#include "host/report/figure.hpp"

namespace nadir {

class Result;

struct PatientForecast {
  double landmark = 0;  ///< day
  Standing standing;    ///< in the lab's unit
  /// Of progression within each of Prediction::cycles.
  std::vector<double> risks;
  double mcse = 0;  ///< of the last
  /// Days after the landmark for which the risk stays within the limit, up to the horizon.
  double longest_gap = 0;
  Verdict verdict;
  /// How the patient is unlike those of the fit; empty if in no way.
  std::string caution;
  /// The curve and the risk over time, for a patient who gets a page.
  std::vector<Panel> panels;
};

struct Prediction {
  SavedModel model;
  Cohort cohort;               ///< in the lab's unit
  ForecastSettings forecast;   ///< in the lab's unit
  std::vector<double> cycles;  ///< ascending; the last is the horizon
  double risk_limit = 0;
  std::vector<PatientForecast> patients;
  std::vector<std::string> notes;
};

/// Records the inputs and the back end in `result`.
Prediction predict_cohort(SavedModel model, Cohort cohort, Settings settings, Result& result);

/// Writes forecasts.csv, summary.csv and the report, with a page for each patient.
void write_prediction(Prediction prediction, Result& result);

}  // namespace nadir
