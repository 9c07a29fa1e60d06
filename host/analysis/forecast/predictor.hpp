// Forecasts new patients from a saved model, each by itself and as one batch.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "host/analysis/forecast/forecaster.hpp"
#include "host/engine/batch.hpp"
#include "host/models/curve_posterior.hpp"
#include "host/models/saved_model.hpp"

namespace nadir {

struct NewPatient {
  const Patient* patient = nullptr;
  double landmark = 0;  ///< the last day kept, inclusive
};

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

}  // namespace nadir
