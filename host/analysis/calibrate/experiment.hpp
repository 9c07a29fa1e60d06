// The designs and models that the user asks to calibrate, and for each design, data from the prior.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "host/analysis/ou/ou_cohort.hpp"
#include "host/core/random.hpp"
#include "host/data/covariates.hpp"
#include "host/engine/posterior.hpp"
#include "host/engine/sampler_settings.hpp"
#include "host/models/model_options.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

enum class Spacing { regular, irregular };

struct TrialDesign {
  std::size_t size = 0;
  std::size_t visits = 0;        ///< the most for a patient
  std::size_t least_visits = 1;  ///< that the model needs of a patient
  std::optional<double> noise;
  Spacing spacing = Spacing::regular;
  double spacing_days = 0;
  double dropout = 0;
  /// The user's patients, if any. Patient i takes the first visits of their patient i mod n.
  const Cohort* schedule = nullptr;
};

/// An empty list takes the schedule's size or most visits, or else the value in `usual`.
struct DesignGrid {
  TrialDesign usual;
  std::vector<std::size_t> sizes;
  std::vector<std::size_t> visits;
  std::vector<double> noises;  ///< scales of the prior for sigma, or for the OU models' tau
};

/// How many thinned draws a true value is ranked among, and how many of each vector are ranked.
struct RankingPlan {
  std::size_t draws = 0;
  std::size_t patients = 0;
  std::size_t covariates = 0;
};

/// The options that the conclusion needs too.
struct CalibrationPlan {
  std::size_t simulations = 0;  ///< of each design
  RankingPlan ranking;
  double false_alarm = 0;
  double failed_share = 0;
  std::string fit_config;  ///< the file, if any, by which the fitted model differs
};

/// Both models' errors have the same parameters, and their priors are free of the data.
struct CurveCalibration {
  ModelOptions simulated;
  ModelOptions fitted;
  std::size_t simulated_covariates = 0;
  CovariateOptions covariates;  ///< of the schedule's patients
  std::optional<double> detection_limit;
  std::optional<ProgressionRule> stop_at;
};

struct OuCalibration {
  OuModel simulated;
  OuModel fitted;
  std::vector<double> first;  ///< the mean and SD of the first value, free of every parameter
  std::optional<int> groups;  ///< of equal size; otherwise the schedule's own, or 2
  OuCohortOptions cohort;
};

struct CalibrateOptions {
  std::variant<CurveCalibration, OuCalibration> model;
  DesignGrid designs;
  CalibrationPlan plan;
  SamplerSettings sampler;
};

/// Every combination. They refer to `schedule`, which may be null.
std::vector<TrialDesign> grid_designs(const DesignGrid& grid, const Cohort* schedule);

/// "visits every 28 days and 2% dropout a visit", or the like.
std::string describe_schedule(const TrialDesign& design);

/// Patients P001, P002, ... whose visits have times and no values.
std::vector<Patient> planned_patients(const TrialDesign& design, Random& random);

/// Parameters by variable, each with its elements, named and scaled as a draw holds them.
using Parameters = std::map<std::string, std::vector<double>>;

/// One simulated cohort. The functions hold the data, so it must outlive its fit.
struct Trial {
  Parameters truth;
  std::function<std::shared_ptr<const Posterior>()> posterior;
  /// Of these data, up to a constant, under the model that made them.
  std::function<double(const Parameters&)> log_likelihood;
};

struct Experiment {
  TrialDesign design;
  double noise = 0;  ///< the design's, or else the prior's own
  /// Throws InputError if the prior gives data that cannot be represented.
  std::function<Trial(RandomKey)> simulate;
};

/// An experiment for each design. They refer to the schedule.
struct Experiments {
  std::vector<Experiment> of_design;
  std::vector<std::string> covariates;  ///< the columns that the schedule's patients gave
};

/// `data` and `schedule`, a copy of its cohort, are null without the user's own visits. Afterwards
/// `schedule` has the visits that a fit would model, and lists what that read and left out.
Experiments make_experiments(const CurveCalibration& options, const DesignGrid& grid,
                             const Dataset* data, Cohort* schedule);
Experiments make_experiments(const OuCalibration& options, const DesignGrid& grid,
                             const Dataset* data, Cohort* schedule);

}  // namespace nadir
