// The convergence rule of a fit that is made for its forecasts.
#pragma once

#include <memory>
#include <vector>

#include "host/analysis/forecast/forecaster.hpp"
#include "host/diagnostics/summary.hpp"

namespace nadir {

/// The rule for some variables, and a limit on the Monte Carlo error of every forecast.
class ForecastRule {
 public:
  /// `forecaster` may be null, for a fit without forecasts.
  ForecastRule(std::shared_ptr<const Forecaster> forecaster, std::vector<std::string> variables,
               const ConvergenceRule& rule, double max_mcse);

  Verdict judge(const DrawStore& store);
  /// Of each patient, from the draws that were judged last.
  const std::vector<Risk>& risks(const DrawStore& store);

 private:
  std::shared_ptr<const Forecaster> forecaster_;
  std::vector<std::string> variables_;
  ConvergenceRule rule_;
  double max_mcse_;
  std::vector<Risk> risks_;
};

}  // namespace nadir
