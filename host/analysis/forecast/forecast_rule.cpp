#include "host/analysis/forecast/forecast_rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/diagnostics/convergence.hpp"

namespace nadir {

ForecastRule::ForecastRule(std::shared_ptr<const Forecaster> forecaster,
                           std::vector<std::string> variables, const ConvergenceRule& rule,
                           double max_mcse)
    : forecaster_(std::move(forecaster)),
      variables_(std::move(variables)),
      rule_(rule),
      max_mcse_(max_mcse) {}

Verdict ForecastRule::judge(const DrawStore& store) {
  risks_.clear();
  Verdict verdict = judge_columns(store, rule_, columns_of(store.layout(), variables_));
  // The forecasts cost more to judge than the variables, and can wait until those pass.
  if (!verdict.converged) return verdict;
  for (std::size_t i = 0; i < risks(store).size(); ++i) {
    const double mcse = risks_[i].mcse;
    const double effort = std::isnan(mcse) ? hopeless_effort : std::pow(mcse / max_mcse_, 2);
    if (effort > 1 && effort > verdict.effort) {
      verdict.converged = false;
      verdict.shortfalls = {
          fmt::format("The forecast for {} has a Monte Carlo error of {:.3f}, above {}.",
                      forecaster_->origins()[i].id, mcse, max_mcse_)};
    }
    verdict.effort = std::max(verdict.effort, effort);
  }
  return verdict;
}

const std::vector<Risk>& ForecastRule::risks(const DrawStore& store) {
  while (forecaster_ && risks_.size() < forecaster_->origins().size()) {
    risks_.push_back(forecaster_->risk(store, risks_.size()));
  }
  return risks_;
}

}  // namespace nadir
