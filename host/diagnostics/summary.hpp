// What the diagnostics say of one column, and of a whole fit.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "host/diagnostics/draws.hpp"

namespace nadir {

/// A row of summary.csv. What is undefined is NaN.
struct Summary {
  std::string variable;
  Role role = Role::shared;
  double mean = 0;
  double sd = 0;
  double q2_5 = 0;
  double q50 = 0;
  double q97_5 = 0;
  double mcse_mean = 0;
  double ess_bulk = 0;
  double ess_tail = 0;
  double r_hat = 0;
};

struct ConvergenceRule {
  double shared_r_hat = 0;
  double shared_ess = 0;
  double individual_r_hat = 0;
  double individual_ess = 0;
  double individual_share = 0;
  double divergent_share = 0;
};

struct Verdict {
  bool converged = false;
  /// Roughly how many times the draws so far it would take to converge; at most 1 if converged.
  double effort = 1;
  std::vector<std::string> shortfalls;  ///< one sentence each, worst first
  std::vector<Summary> summaries;       ///< of the columns judged
};

}  // namespace nadir
