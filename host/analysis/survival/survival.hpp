// Time to an event by each fitted effect, and tests of the effects by covariate.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/analysis/survival/estimators.hpp"
#include "host/data/covariates.hpp"
#include "host/engine/batch.hpp"
#include "host/models/model_options.hpp"
#include "host/models/progression.hpp"

namespace nadir {

enum class EffectScale { transformed, natural };

struct SurvivalOptions {
  ModelOptions model;
  SamplerSettings sampler;
  CovariateOptions covariates;  ///< to test; they take no part in the fit
  /// An event of the patient table, or "progression". If empty, the table's usual or only one.
  std::optional<std::string> event;
  RuleOptions rule;
  std::vector<std::string> further_events;  ///< that count as progression
  std::optional<double> landmark;           ///< days; none for the whole follow-up
  double cycle = 0;                         ///< days
  double interval = 0;
  Variances variances = Variances::unequal;
  EffectScale scale = EffectScale::transformed;
  double false_discovery_rate = 0;
};

/// Each patient's posterior median of one effect.
struct FittedEffect {
  std::string name;
  std::string transformed_name;
  std::vector<double> natural;
  std::vector<double> transformed;
};

/// The patients at risk, split at the median of one effect.
struct MedianSplit {
  std::string effect;
  double cut = undefined;
  std::vector<KaplanMeier> curves;  ///< low, high
  LogRank test;
};

/// Of a Cox model with one term.
struct HazardRatio {
  std::string term;
  Interval ratio;
  double p_value = undefined;
  std::string note;  ///< why there is no estimate
};

struct CovariateTest {
  std::string contrast;  ///< "sex: M vs F"
  std::string effect;
  Interval difference;
  double p_value = undefined;
  double q_value = undefined;
};

struct Survival {
  SurvivalOptions options;
  Cohort cohort;      ///< with no value after the landmark
  std::string event;  ///< in words
  /// For each patient, counted from the landmark; empty for one who is not at risk then.
  std::vector<std::optional<EventTime>> times;
  std::vector<Covariate> covariates;

  ModelSpec model;
  FitResult sampled;
  std::vector<FittedEffect> effects;  ///< all but m0
  std::vector<MedianSplit> splits;
  std::vector<HazardRatio> hazard_ratios;  ///< of each split, then of each effect per unit
  std::vector<CovariateTest> tests;

  struct Tables {
    ResultTable effects, curves, cox, tests;
  } tables;
  Findings findings;
};

Survival analyse_survival(const Dataset& data, const SurvivalOptions& options,
                          const Context& context = {});

/// Which values the effects come from, in a sentence.
std::string origin_sentence(const SurvivalOptions& options);

// The steps that follow the fit. Each adds its tables and findings.
/// Kaplan-Meier curves, log-rank tests and Cox models, by each fitted effect.
void compare_by_effects(Survival& study);
/// Compares each effect between the two levels of each binary covariate.
void test_covariates(Survival& study);

}  // namespace nadir
