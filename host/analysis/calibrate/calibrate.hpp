// Simulation-based calibration: simulate from the prior, fit, and rank the truth among the draws.
#pragma once

#include "host/analysis/calibrate/ranks.hpp"
#include "host/analysis/findings.hpp"

namespace nadir {

/// What was simulated, so that shards can be merged without the schedule.
struct CalibrationDesigns {
  std::string schedule;           ///< see describe_schedule
  std::vector<DesignTally> each;  ///< with no variables yet
  std::vector<std::string> covariates;
};

struct CalibrationTally {
  std::vector<DesignTally> designs;
  ResultTable failures{.columns = {"Simulation", "What fell short"},
                       .title = "Fits that did not converge",
                       .caption = "Their ranks count like any others. fits.csv lists every fit."};
  std::size_t fits = 0;
  std::size_t not_converged = 0;
  std::size_t divergences = 0;
  std::string sampler;

  std::size_t tests() const {
    std::size_t count = 0;
    for (const DesignTally& design : designs) count += design.variables.size();
    return count;
  }
};

struct Calibration {
  /// calibration, but not in a shard, since each would add its own chance of a false alarm. Without
  /// a checkpoint, which takes their rows, also ranks, estimates and fits.
  std::map<std::string, ResultTable> tables;
  CalibrationPlan plan;
  CalibrationDesigns designs;
  CalibrationTally tally;
  Findings findings;
};

/// Each simulation of each design in turn is a unit of a long run. `schedule` gives the user's own
/// visit times, groups and covariates; its values are not used.
Calibration calibrate(const std::optional<Dataset>& schedule, const CalibrateOptions& options,
                      const Context& context = {});

/// The same from finished simulations.
Calibration conclude_calibration(const CalibrationPlan& plan, const CalibrationDesigns& designs,
                                 const FinishedUnits& units, const Context& context);

}  // namespace nadir
