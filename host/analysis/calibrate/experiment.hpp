// The designs that a calibration sweeps, and for each, data from the prior and their posterior.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/analysis/calibrate/options.hpp"
#include "host/core/random.hpp"
#include "host/engine/posterior.hpp"

namespace nadir {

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
