// One bootstrap replicate: its fits, and the forecasts and outcomes of its test patients.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "host/analysis/evaluate/replicate_result.hpp"
#include "host/analysis/evaluate/study.hpp"
#include "host/analysis/forecast/forecast_rule.hpp"
#include "host/data/encoding.hpp"
#include "host/engine/batch.hpp"

namespace nadir {

/// One fit of every replicate. Indices are into the study's models and landmarks. Only a fit of
/// the training patients alone can serve more than one landmark.
struct PlannedFit {
  std::size_t model = 0;
  std::size_t first_landmark = 0;
  std::size_t landmarks = 1;
};

std::vector<PlannedFit> planned_fits(const Study& study);

/// Its fits may be made and finished on several threads at once.
class Replicate {
 public:
  /// `number` counts from 1. Works out the outcomes and `linear`'s forecasts.
  Replicate(const Study& study, std::size_t number, std::vector<PlannedFit> fits);

  Fit make(std::size_t fit);
  void take(std::size_t fit, const FitResult& done, const Context& context);
  /// Counts one more fit as finished, and returns whether that was the last.
  bool count_finished() { return ++finished_ == fits_.size(); }

  const ReplicateResult& result() const { return result_; }

 private:
  /// What a fit needs between `make` and `take`.
  struct Running {
    std::optional<Encoding> encoding;
    std::shared_ptr<ForecastRule> rule;
  };

  void prepare_fits();
  /// The test patients that get a forecast at this landmark.
  std::vector<std::size_t> entrants(std::size_t landmark) const;
  void forecast_linearly(std::size_t model);
  void keep_forecast(std::size_t landmark, std::size_t model, std::size_t patient,
                     double probability, double mcse);
  void predict_test_patients(std::size_t fit, const FitResult& done, const Context& context);
  FitKey key_of(std::size_t landmark, std::size_t model) const;

  const Study& study_;
  std::size_t number_;
  std::vector<PlannedFit> fits_;
  BootstrapSplit split_;
  std::vector<const Patient*> training_;
  std::vector<Patient> test_;  ///< as the fits see them
  CurveModel model_;
  Monitoring monitoring_;
  std::vector<double> further_risks_;  ///< for each landmark
  std::vector<Running> running_;
  std::atomic<std::size_t> finished_ = 0;
  ReplicateResult result_;
};

}  // namespace nadir
