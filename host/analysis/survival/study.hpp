// Who is followed for which event, and from when; and their fitted effects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/analysis/survival/estimators.hpp"
#include "host/data/covariates.hpp"
#include "host/engine/batch.hpp"
#include "host/models/curve_posterior.hpp"

namespace nadir {

enum class EffectScale { transformed, natural };

struct SurvivalSettings {
  CurveKind curve = CurveKind::biexponential;
  std::optional<double> landmark;  ///< days; none for the whole follow-up
  double interval = 0;
  Variances variances = Variances::unequal;
  EffectScale scale = EffectScale::transformed;
  double false_discovery_rate = 0;
};

struct SurvivalStudy {
  SurvivalSettings settings;
  Cohort cohort;      ///< with no value after the landmark
  std::string event;  ///< in words
  /// For each patient, counted from the landmark; empty for one who is not at risk then.
  std::vector<std::optional<EventTime>> times;
  std::vector<Covariate> covariates;
  std::vector<std::string> notes;
};

/// Takes the cohort as it was loaded. Those not at risk are added to its `left_out`.
SurvivalStudy prepare_survival(Cohort cohort, const Settings& settings);

/// Each patient's posterior median of one effect.
struct FittedEffect {
  std::string name;
  std::vector<double> natural;
  std::vector<double> transformed;
};

/// rho_r, pi_r and rho_s, as far as the curve has them.
std::vector<FittedEffect> fitted_effects(CurveKind curve, const Verdict& verdict);

}  // namespace nadir
