// The files and the report of a survival study.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/survival/study.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes effects.csv, curves.csv and cox.csv.
ReportSection survival_by_effects(const SurvivalStudy& study,
                                  const std::vector<FittedEffect>& effects, Result& result);

/// Writes tests.csv: each effect compared between the two levels of each binary covariate.
ReportSection covariate_tests(const SurvivalStudy& study, const std::vector<FittedEffect>& effects,
                              Result& result);

/// All of the above, with the fit's own diagnostics and the methods.
void describe_survival(Result& result, const SurvivalStudy& study, const CurveFit& fit,
                       const FitResult& sampled, const ConvergenceRule& rule);

}  // namespace nadir
