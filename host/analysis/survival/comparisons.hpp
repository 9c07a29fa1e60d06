// The steps of `analyse_survival` that follow the fit. Each adds its tables and findings.
#pragma once

#include "host/analysis/survival/survival.hpp"

namespace nadir {

/// Kaplan-Meier curves, log-rank tests and Cox models, by each fitted effect.
void compare_by_effects(Survival& study);

/// Compares each effect between the two levels of each binary covariate.
void test_covariates(Survival& study);

}  // namespace nadir
