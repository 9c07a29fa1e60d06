// What calibration needs of a model: data from its prior, and the posterior of those data.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/analysis/calibrate/designs.hpp"
#include "host/engine/posterior.hpp"

namespace nadir {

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

}  // namespace nadir
