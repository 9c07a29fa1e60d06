// A bootstrap study's data, made ready once for all its replicates.
#pragma once

#include <cstddef>
#include <vector>

#include "host/analysis/evaluate/outcomes.hpp"
#include "host/analysis/evaluate/study_settings.hpp"
#include "host/data/covariates.hpp"
#include "host/options/settings.hpp"

namespace nadir {

class Result;

/// Indices into the cohort, ascending.
struct BootstrapSplit {
  std::vector<std::size_t> training;  ///< a patient drawn twice is here twice
  std::vector<std::size_t> test;
};

BootstrapSplit bootstrap_split(std::size_t patients, std::uint64_t seed, std::size_t replicate);

class Study {
 public:
  /// Converts the values to the rule's unit, so that their own unit cannot change a result.
  /// Reads the further events and the covariates, and records in `result` what the report needs.
  Study(Cohort loaded, const Settings& given, Result& result);

  /// What is known at an index into the landmarks.
  const CovariateValues& covariates_at(std::size_t landmark) const {
    return covariates[covariates.size() == 1 ? 0 : landmark];
  }

  /// The error model too is chosen from the training patients, or test values could sway it.
  CurveModel model_for(const Cohort& training) const;
  /// Not if there is no one to test, or nothing but zeros to train on.
  bool can_fit(const BootstrapSplit& split) const;

  Settings settings;
  StudySettings plan;
  SamplerSettings sampler;
  Cohort cohort;
  std::vector<FollowUp> follow_ups;
  /// None, one for each landmark, or one for all if there are no lab series.
  std::vector<CovariateValues> covariates;
  /// Whether the covariate model trains on each patient of a bootstrap sample only once.
  bool covariates_without_copies = false;

 private:
  double unit_factor_ = 1;
};

}  // namespace nadir
