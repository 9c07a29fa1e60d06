// The report of a curve fit.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/engine/batch.hpp"
#include "host/models/curve_posterior.hpp"
#include "host/report/result.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

/// Make it before sampling, so that a bad [report] or [progression] setting is refused at once.
/// The fit's members must be the cohort's patients, in order and all recorded.
class CurveFitReport {
 public:
  CurveFitReport(const Settings& settings, const Cohort& cohort);

  /// Adds the figures, the methods, and all that `describe_fit` does. It reads the draws.
  void add_to(Result& result, const CurveFit& fit, const FitResult& sampled) const;

 private:
  void add_patients(Report& report, const CurveModel& model, const DrawStore& draws) const;

  const Cohort& cohort_;
  ConvergenceRule convergence_;
  std::uint64_t seed_;
  std::optional<ProgressionRule> rule_;
  std::vector<std::size_t> shown_;
  bool named_;
  std::size_t draws_;
  std::size_t simulations_;
};

}  // namespace nadir
