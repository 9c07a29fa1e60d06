// Moments, quantiles, R-hat and effective sample sizes of a fit's draws, and the verdict on them.
#pragma once

#include <cstddef>
#include <span>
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

/// Above this many chains R-hat is nested: it compares `superchains` groups of chains.
inline constexpr std::size_t most_plain_chains = 16;
inline constexpr std::size_t superchains = 8;

/// Which dispersed start a chain takes. Nested R-hat sees a start that has not been forgotten only
/// if the chains of a superchain share it (Margossian et al. 2024).
constexpr std::size_t superchain_of(std::size_t chain, std::size_t chains) {
  return chains > most_plain_chains ? chain % superchains : chain;
}

/// Sums about the first draw, so that nothing cancels and a constant has an SD of exactly 0.
struct DrawSums {
  double origin;
  double sum;
  double squares;
};

DrawSums sum_draws(std::span<const float> draws);

/// One Summary a column, by the definitions of Vehtari et al. (2021) and ArviZ. A column with a
/// value that is not finite is all NaN. One that is constant, or has fewer than four draws a chain,
/// has NaN for its diagnostics.
std::vector<Summary> summarise(const DrawStore& store, std::span<const std::size_t> columns);

/// The effort of a fit with an undefined diagnostic, and the most that any fit is given.
inline constexpr double hopeless_effort = 1000;

/// Summarises every shared, individual and derived column, and judges each by its role.
Verdict judge_fit(const DrawStore& store, const ConvergenceRule& rule);

/// The same for some columns only.
Verdict judge_columns(const DrawStore& store, const ConvergenceRule& rule,
                      std::span<const std::size_t> columns);

/// The same for summaries already made. Change a summary's role to change its rule.
Verdict judge_summaries(std::vector<Summary> summaries, const ConvergenceRule& rule);

/// The columns of those of the named variables that the layout has, in the layout's order.
std::vector<std::size_t> columns_of(const DrawLayout& layout,
                                    const std::vector<std::string>& variables);

}  // namespace nadir
