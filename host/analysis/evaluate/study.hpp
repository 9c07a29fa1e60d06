// A bootstrap study: what the user asks of it, and its data, made ready once for all its
// replicates.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/analysis/evaluate/outcomes.hpp"
#include "host/analysis/evaluate/schedule.hpp"
#include "host/core/result_table.hpp"
#include "host/data/covariates.hpp"
#include "host/engine/context.hpp"
#include "host/engine/sampler_settings.hpp"
#include "host/models/forecast/correction.hpp"
#include "host/models/forecast/forecaster.hpp"
#include "host/models/forecast/history_risks.hpp"
#include "host/models/model_options.hpp"

namespace nadir {

/// The numbers key the fits' random numbers, so a new model goes last.
enum class StudyModel : std::uint32_t {
  linear,
  population,
  covariates,
  constant,
  landmark,
  uncorrected
};
inline constexpr std::array<std::string_view, 6> study_model_names{
    "linear", "population", "covariates", "constant", "landmark", "uncorrected"};
/// From the simplest. A stored replicate has its models in this order.
inline constexpr std::array study_model_order{StudyModel::constant,   StudyModel::linear,
                                              StudyModel::landmark,   StudyModel::uncorrected,
                                              StudyModel::population, StudyModel::covariates};
constexpr bool is_corrected(StudyModel model) {
  return model == StudyModel::population || model == StudyModel::covariates;
}
constexpr bool uses_curve(StudyModel model) {
  return is_corrected(model) || model == StudyModel::uncorrected;
}

enum class ThresholdRule { event_rate, fixed, sensitivity, best_f1 };
inline constexpr std::array<std::string_view, 4> threshold_rule_names{"event-rate", "fixed",
                                                                      "sensitivity", "best-f1"};
constexpr bool uses_test_labels(ThresholdRule rule) { return rule >= ThresholdRule::sensitivity; }

/// Amounts are in the rule's unit, to which a study converts the values.
struct EvaluateOptions {
  std::size_t replicates = 0;
  std::vector<int> landmarks;      ///< cycles, ascending
  std::vector<StudyModel> models;  ///< in `study_model_order`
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
  std::size_t percentiles_from = 0;  ///< replicates; fewer give Student's prediction interval
  double calibration_tolerance = 0;
  double few_events = 0;
  double failed_share = 0;
  ScheduleOptions schedule;

  /// Of an index into `landmarks`.
  ForecastWindow window(std::size_t landmark) const {
    const double day = landmarks[landmark] * forecast.cycle;
    return {day, day + forecast.cycle * forecast.horizon_cycles};
  }
  std::optional<std::size_t> index_of(StudyModel wanted) const {
    const auto found = std::ranges::find(models, wanted);
    if (found == models.end()) return std::nullopt;
    return found - models.begin();
  }
  bool fits_curve() const { return uses_curve(models.back()); }
  bool learns_correction() const { return forecast.corrected && is_corrected(models.back()); }
  /// Of an index into `models`. The fit of `population` serves `uncorrected` too.
  bool has_own_fit(std::size_t index) const {
    return is_corrected(models[index]) ||
           (uses_curve(models[index]) && !index_of(StudyModel::population));
  }
  /// Of an index into `models`.
  std::string model_name(std::size_t index) const {
    return std::string(study_model_names.at(static_cast<std::size_t>(models[index])));
  }
};

/// All that the conclusion needs of the data, so that shards can be merged without them.
struct StudyCohort {
  std::size_t patients = 0;
  std::string unit;
  ResultTable at_risk;  ///< the whole cohort's numbers at each landmark
  std::vector<std::string> notes;
};

/// Indices into the cohort, ascending.
struct BootstrapSplit {
  std::vector<std::size_t> training;  ///< a patient drawn twice is here twice
  std::vector<std::size_t> test;
};

BootstrapSplit bootstrap_split(std::size_t patients, std::uint64_t seed, std::size_t replicate);

/// What a replicate learns before its fits, from its training patients alone. Each counts once,
/// since copies would overstate the evidence.
struct PreparedReplicate {
  ErrorFamily error;
  Correction correction;
  /// The monitoring study's rows. They are of the test patients, and enter no forecast.
  std::vector<std::vector<Datum>> schedules;
};

struct Study {
  /// Converts the values to the rule's unit, so that their own unit cannot change a result.
  Study(const Dataset& data, EvaluateOptions given);

  /// What is known at an index into the landmarks.
  const CovariateValues& covariates_at(std::size_t landmark) const {
    return covariates[covariates.size() == 1 ? 0 : landmark];
  }

  /// Replicates count from 1.
  BootstrapSplit split_of(std::size_t replicate) const {
    return bootstrap_split(cohort.patients.size(), options.sampler.seed, replicate);
  }
  /// Runs on the CPU.
  PreparedReplicate prepare(std::size_t replicate, const Context& context) const;
  /// Not if there is no one to test, or nothing but zeros to train on.
  bool can_fit(std::size_t replicate) const;

  EvaluateOptions options;  ///< with a study's own defaults for the sampler
  ForecastSettings forecast;
  Cohort cohort;  ///< with the covariates' sources, and the rows that they left out
  StudyCohort outline;
  std::vector<FollowUp> follow_ups;
  /// None, one for each landmark, or one for all if there are no lab series.
  std::vector<CovariateValues> covariates;
  /// Whether the covariate model trains on each patient of a bootstrap sample only once.
  bool covariates_without_copies = false;
};

}  // namespace nadir
