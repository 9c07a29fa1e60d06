// Whether a fit's draws meet the convergence rule.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "host/diagnostics/draws.hpp"
#include "host/diagnostics/summary.hpp"

namespace nadir {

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
