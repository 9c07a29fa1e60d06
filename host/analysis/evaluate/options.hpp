// What the user asks of a bootstrap evaluation.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/analysis/evaluate/outcomes.hpp"
#include "host/analysis/forecast/forecaster.hpp"
#include "host/data/covariates.hpp"
#include "host/engine/sampler_settings.hpp"

namespace nadir {

enum class StudyModel : std::uint32_t { linear, population, covariates };
inline constexpr std::array<std::string_view, 3> study_model_names{"linear", "population",
                                                                   "covariates"};

enum class ThresholdRule { event_rate, fixed, sensitivity, best_f1 };
inline constexpr std::array<std::string_view, 4> threshold_rule_names{"event-rate", "fixed",
                                                                      "sensitivity", "best-f1"};
constexpr bool uses_test_labels(ThresholdRule rule) { return rule >= ThresholdRule::sensitivity; }

/// Amounts are in the rule's unit, to which a study converts the values.
struct EvaluateOptions {
  std::size_t replicates = 0;
  std::vector<int> landmarks;      ///< cycles, ascending
  std::vector<StudyModel> models;  ///< ascending
  ModelOptions model;
  CovariateOptions covariates;
  SamplerSettings sampler;
  ForecastOptions forecast;
  bool horizon_given = false;  ///< by the user, who may have typed it in days
  std::optional<double> linear_sd;
  double max_mcse = 0;
  double copies_until = 0;  ///< columns of covariates for each patient
  bool training_only = false;
  bool keep_draws = false;  ///< in the context's draw stores "draws/replicate-..."

  LostPatients lost = LostPatients::weighted;
  std::vector<std::string> further_events;
  bool forecast_further_events = false;
  ThresholdRule threshold = ThresholdRule::event_rate;
  double fixed_threshold = 0;
  double fixed_linear_threshold = 0;
  double sensitivity = 0;
  double interval = 0;
  double calibration_tolerance = 0;
  double few_events = 0;
  double failed_share = 0;

  /// Of an index into `landmarks`.
  ForecastWindow window(std::size_t landmark) const {
    const double day = landmarks[landmark] * forecast.cycle;
    return {day, day + forecast.cycle * forecast.horizon_cycles};
  }
  /// Of an index into `models`.
  std::string model_name(std::size_t index) const {
    return std::string(study_model_names.at(static_cast<std::size_t>(models[index])));
  }
};

}  // namespace nadir
