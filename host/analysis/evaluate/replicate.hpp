// One bootstrap replicate: its fits, and the forecasts and outcomes of its test patients.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "host/analysis/evaluate/study.hpp"
#include "host/analysis/long_run/long_run.hpp"
#include "host/data/encoding.hpp"
#include "host/engine/batch.hpp"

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
  // Units of format version 1 end here.
  std::string tails = "normal";
  double zero_limit = 0;
  bool false_zeros = false;
  double correction_weight = 0;

  static std::vector<std::string> columns();
  std::vector<Datum> row() const;
};

/// Vectors run over the test patients.
struct ModelForecasts {
  std::vector<double> probability;
  std::vector<double> mcse;
  std::optional<FitRecord> fit;  ///< under the fit's own model, if the replicate can be fitted
};

struct LandmarkResult {
  double training_rate = 0;
  std::vector<WindowOutcome> outcomes;
  std::vector<ModelForecasts> models;
};

struct ReplicateResult {
  std::vector<std::string> test_patients;
  std::vector<LandmarkResult> landmarks;
  std::vector<std::vector<Datum>> schedules;  ///< from `replay_replicate`, if it ran

  UnitRows to_rows() const;
  static ReplicateResult from_rows(const UnitRows& rows, const EvaluateOptions& options);
};

/// One fit of every replicate. Indices are into the study's models and landmarks. Only a fit of
/// the training patients alone can serve more than one landmark.
struct PlannedFit {
  std::size_t model = 0;
  std::size_t first_landmark = 0;
  std::size_t landmarks = 1;
};

std::vector<PlannedFit> planned_fits(const Study& study);

/// `linear`: the chance that a line through the last two values up to the landmark, each with an
/// error of SD `sd`, is at the frozen threshold on the day `end`. NaN without a value, or if `sd`
/// is not above 0.
double linear_forecast(const ProgressionRule& rule, std::span<const Visit> visits, double landmark,
                       double end, double sd);

/// The SD of a value about the line through its two neighbours (Gasser, Sroka and Jennen-Steinmetz
/// 1986), passing over zeros. NaN if no patient has three non-zero values in a row.
double estimate_linear_sd(const ProgressionRule& rule, std::span<const Patient* const> patients);

/// Its fits may be made and finished on several threads at once.
class Replicate {
 public:
  /// `number` counts from 1. Works out the outcomes.
  Replicate(const Study& study, std::size_t number, std::vector<PlannedFit> fits = {},
            PreparedReplicate prepared = {});

  Fit make(std::size_t fit);
  void take(std::size_t fit, const FitResult& done, const Context& context);
  /// Counts one more fit as finished, and returns whether that was the last.
  bool count_finished() { return ++finished_ == fits_.size(); }

  /// After the last fit, adds the forecasts that need none.
  const ReplicateResult& finish();

 private:
  /// What a fit needs between `make` and `take`.
  struct Running {
    std::optional<Encoding> encoding;
    std::shared_ptr<ForecastRule> rule;
  };

  /// The test patients that get a forecast at this landmark.
  std::vector<std::size_t> entrants(std::size_t landmark) const;
  void forecast_linearly(std::size_t model);
  void forecast_by_training_rate(std::size_t model);
  void forecast_by_regression(std::size_t model);
  /// Of marker progression: the risk of further events is added.
  void keep_forecast(std::size_t landmark, std::size_t model, std::size_t patient,
                     double probability, double mcse);
  /// For each model that the fit of `model` serves, from the risk under `curve_forecast_`.
  void keep_curve_risk(std::size_t landmark, std::size_t model, std::size_t patient,
                       const Risk& curve);
  void predict_test_patients(std::size_t fit, const FitResult& done, const Context& context);
  FitKey key_of(std::size_t landmark, std::size_t model) const;

  const Study& study_;
  std::size_t number_;
  std::vector<PlannedFit> fits_;
  PreparedReplicate prepared_;
  ForecastSettings curve_forecast_;  ///< as far ahead as the correction needs
  BootstrapSplit split_;
  std::vector<const Patient*> training_;
  std::vector<const Patient*> test_;
  ModelSpec model_;
  Monitoring monitoring_;
  std::vector<double> further_risks_;  ///< for each landmark
  std::vector<Running> running_;
  std::atomic<std::size_t> finished_ = 0;
  ReplicateResult result_;
};

}  // namespace nadir
