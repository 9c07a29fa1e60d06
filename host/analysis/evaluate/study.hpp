// A bootstrap study's data, made ready once for all its replicates.
#pragma once

#include <cstddef>
#include <vector>

#include "host/analysis/evaluate/options.hpp"
#include "host/analysis/evaluate/outcomes.hpp"
#include "host/core/result_table.hpp"
#include "host/engine/context.hpp"

namespace nadir {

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

struct Study {
  /// Converts the values to the rule's unit, so that their own unit cannot change a result.
  Study(const Dataset& data, EvaluateOptions given);

  /// What is known at an index into the landmarks.
  const CovariateValues& covariates_at(std::size_t landmark) const {
    return covariates[covariates.size() == 1 ? 0 : landmark];
  }

  /// The error too is chosen from the training patients, or test values could sway it. Each counts
  /// once, since copies would overstate the evidence.
  ErrorFamily error_for(const BootstrapSplit& split, const Context& context) const;
  /// Not if there is no one to test, or nothing but zeros to train on.
  bool can_fit(const BootstrapSplit& split) const;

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
