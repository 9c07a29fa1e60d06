// What one replicate of a study yields, and the rows in which a long run keeps it.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/evaluate/options.hpp"
#include "host/analysis/evaluate/outcomes.hpp"
#include "host/analysis/long_run/checkpoint.hpp"

namespace nadir {

/// A row of fits.csv, after its replicate, landmark and model.
struct FitRecord {
  bool converged = false;
  double r_hat = 0;
  double ess_bulk = 0;
  double ess_tail = 0;
  double mcse = 0;
  double draws = 0;  ///< over all chains
  double thin = 0;
  double retunes = 0;
  double divergences = 0;
  std::string error;
  std::string sampler;
  std::string precision;
  std::string shortfall;

  static std::vector<std::string> columns();
  std::vector<Datum> row() const;
};

/// Vectors run over the test patients.
struct ModelForecasts {
  std::vector<double> probability;
  std::vector<double> mcse;
  std::optional<FitRecord> fit;  ///< none for `linear`, or if the replicate cannot be fitted
};

struct LandmarkResult {
  double training_rate = 0;
  std::vector<WindowOutcome> outcomes;
  std::vector<ModelForecasts> models;
};

struct ReplicateResult {
  std::vector<std::string> test_patients;
  std::vector<LandmarkResult> landmarks;

  UnitRows to_rows() const;
  static ReplicateResult from_rows(const UnitRows& rows, const EvaluateOptions& options);
};

}  // namespace nadir
