// Whether a fit's draws meet the convergence rule.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "host/diagnostics/diagnostics.hpp"

namespace nadir {
namespace {

/// R-hat squared, less one, falls in proportion to the draws of chains that mix.
double effort_for_r_hat(double r_hat, double limit) {
  if (r_hat <= 1) return 0;
  return std::min(hopeless_effort, (r_hat * r_hat - 1) / (limit * limit - 1));
}

/// Gathers the effort that each check asks for, and a sentence for each that fails.
class Judgement {
 public:
  void check_column(const Summary& summary, double r_hat_limit, double ess_limit) {
    if (std::isnan(summary.r_hat) || std::isnan(summary.ess_bulk) || std::isnan(summary.ess_tail)) {
      fail(hopeless_effort, fmt::format("{} has no R-hat or ESS: its draws are {}.",
                                        summary.variable, why_undefined(summary)));
      return;
    }
    const double ess = std::min(summary.ess_bulk, summary.ess_tail);
    const double for_r_hat = effort_for_r_hat(summary.r_hat, r_hat_limit);
    const double for_ess = std::min(hopeless_effort, ess_limit / ess);
    effort_ = std::max({effort_, for_r_hat, for_ess});
    if (summary.r_hat > r_hat_limit && for_r_hat >= for_ess) {
      fail(for_r_hat, fmt::format("{} has R-hat {:.4f}, above {}.", summary.variable, summary.r_hat,
                                  r_hat_limit));
    } else if (ess < ess_limit) {
      fail(for_ess,
           fmt::format("{} has a {} ESS of {:.0f}, below {}.", summary.variable,
                       ess == summary.ess_bulk ? "bulk" : "tail", std::floor(ess), ess_limit));
    }
  }

  /// At least `share` of `r_hats` must be within `limit`.
  void check_share(std::vector<double> r_hats, double share, double limit) {
    const double slack = 1e-9;  // 1 - 0.99 is not quite 0.01
    const auto allowed =
        static_cast<std::size_t>((1 - share) * static_cast<double>(r_hats.size()) + slack);
    if (allowed >= r_hats.size()) return;
    std::ranges::sort(r_hats, std::greater());
    const double effort = effort_for_r_hat(r_hats[allowed], limit);
    effort_ = std::max(effort_, effort);
    if (r_hats[allowed] <= limit) return;
    const auto above = std::ranges::count_if(r_hats, [&](double r_hat) { return r_hat > limit; });
    fail(effort, fmt::format("{} of {} patients' effects and coefficients have R-hat above {}; at "
                             "most {} may.",
                             above, r_hats.size(), limit, allowed));
  }

  Verdict verdict(std::vector<Summary> summaries) {
    Verdict verdict{
        .converged = failures_.empty(), .effort = effort_, .summaries = std::move(summaries)};
    for (auto& [effort, sentence] : failures_) verdict.shortfalls.push_back(std::move(sentence));
    return verdict;
  }

 private:
  static const char* why_undefined(const Summary& summary) {
    if (summary.sd == 0) return "all the same";
    return std::isnan(summary.mean) ? "not all finite" : "too few";
  }

  void fail(double effort, std::string sentence) {
    effort_ = std::max(effort_, effort);
    failures_.emplace(effort, std::move(sentence));
  }

  double effort_ = 0;
  std::multimap<double, std::string, std::greater<>> failures_;  ///< by effort
};

std::vector<std::size_t> columns_where(const DrawLayout& layout,
                                       const std::function<bool(const Variable&)>& wanted) {
  std::vector<std::size_t> columns;
  std::size_t first = 0;
  for (const Variable& variable : layout.variables) {
    const std::size_t count = wanted(variable) ? variable.size() : 0;
    for (std::size_t element = 0; element < count; ++element) columns.push_back(first + element);
    first += variable.size();
  }
  return columns;
}

}  // namespace

std::vector<std::size_t> columns_of(const DrawLayout& layout,
                                    const std::vector<std::string>& variables) {
  return columns_where(layout, [&](const Variable& variable) {
    return std::ranges::count(variables, variable.name) > 0;
  });
}

Verdict judge_summaries(std::vector<Summary> summaries, const ConvergenceRule& rule) {
  Judgement judgement;
  std::vector<double> individual_r_hats;
  for (const Summary& summary : summaries) {
    if (summary.role == Role::shared) {
      judgement.check_column(summary, rule.shared_r_hat, rule.shared_ess);
    } else if (summary.role == Role::individual) {
      judgement.check_column(summary, rule.individual_r_hat, rule.individual_ess);
      if (!std::isnan(summary.r_hat)) individual_r_hats.push_back(summary.r_hat);
    }
  }
  judgement.check_share(std::move(individual_r_hats), rule.individual_share, rule.shared_r_hat);
  return judgement.verdict(std::move(summaries));
}

Verdict judge_columns(const DrawStore& store, const ConvergenceRule& rule,
                      std::span<const std::size_t> columns) {
  return judge_summaries(summarise(store, columns), rule);
}

Verdict judge_fit(const DrawStore& store, const ConvergenceRule& rule) {
  const auto in_posterior = [](const Variable& variable) {
    return variable.role != Role::log_likelihood && variable.role != Role::statistic;
  };
  return judge_columns(store, rule, columns_where(store.layout(), in_posterior));
}

}  // namespace nadir
