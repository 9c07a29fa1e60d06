#include "host/diagnostics/diagnostics.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "host/core/parallel.hpp"
#include "host/diagnostics/ranks.hpp"
#include "host/diagnostics/split_chains.hpp"

namespace nadir {
namespace {

constexpr std::size_t least_draws_for_diagnostics = 4;
constexpr double tail_probability = 0.05;
/// Each thread holds one column; fewer threads work where that would pass the budget.
constexpr std::size_t diagnostics_budget_bytes = std::size_t{128} << 20U;
constexpr std::size_t diagnostics_bytes_per_draw = 32;

/// One thread's workspace.
class ColumnSummariser {
 public:
  ColumnSummariser(const DrawStore& store, std::span<const float> score_table)
      : store_(store),
        score_table_(score_table),
        by_chain_(store.chains() * store.draws()),
        values_(by_chain_.size()),
        split_(store.chains(), store.draws() / 2) {}

  void summarise(std::size_t column, Summary& summary) {
    store_.read(column, 1, by_chain_);
    interleave_halves(by_chain_, store_.chains(), values_);
    find_moments(summary);
    if (std::isnan(summary.mean)) return;
    ranked_.sort(values_);
    summary.q2_5 = ranked_.quantile(0.025);
    summary.q50 = ranked_.quantile(0.5);
    summary.q97_5 = ranked_.quantile(0.975);
    if (store_.draws() >= least_draws_for_diagnostics && summary.sd > 0) find_diagnostics(summary);
  }

 private:
  void find_moments(Summary& summary) const {
    const auto [origin, sum, squares] = sum_draws(values_);
    if (!std::isfinite(sum)) return;
    const auto count = static_cast<double>(values_.size());
    summary.mean = origin + sum / count;
    summary.sd = std::sqrt((squares - sum * sum / count) / (count - 1));
  }

  template <class Transform>
  double effective_size_of(Transform transform) {
    const std::span<float> out = split_.values();
#pragma omp simd
    for (std::size_t index = 0; index < out.size(); ++index) out[index] = transform(values_[index]);
    split_.centre();
    return split_.effective_size();
  }

  double effective_size_of_quantile(double probability) {
    const float bound =
        ranked_.at(static_cast<std::size_t>(probability * static_cast<double>(values_.size() - 1)));
    return effective_size_of([bound](float value) { return value <= bound ? 1.0F : 0.0F; });
  }

  void find_diagnostics(Summary& summary) {
    const auto standardise = [mean = summary.mean, scale = 1 / summary.sd](float value) {
      return static_cast<float>((value - mean) * scale);
    };
    summary.mcse_mean = summary.sd / std::sqrt(effective_size_of(standardise));
    summary.ess_tail = std::min(effective_size_of_quantile(tail_probability),
                                effective_size_of_quantile(1 - tail_probability));

    ranked_.keep_first(split_.values().size());
    ranked_.scores(score_table_, split_.values());
    split_.centre();
    summary.ess_bulk = split_.effective_size();
    const double bulk_r_hat = split_.r_hat();
    ranked_.folded_scores(score_table_, split_.values());
    split_.centre();
    summary.r_hat = std::fmax(bulk_r_hat, split_.r_hat());
  }

  const DrawStore& store_;
  std::span<const float> score_table_;
  std::vector<float> by_chain_;
  std::vector<float> values_;
  RankedColumn ranked_;
  SplitChains split_;
};

/// Named, and with every figure undefined.
std::vector<Summary> blank_summaries(const DrawLayout& layout,
                                     std::span<const std::size_t> columns) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const std::vector<std::string> names = layout.column_names();
  std::vector<Role> roles;
  for (const Variable& variable : layout.variables) {
    roles.insert(roles.end(), variable.size(), variable.role);
  }
  std::vector<Summary> summaries;
  summaries.reserve(columns.size());
  for (const std::size_t column : columns) {
    summaries.push_back(
        {names.at(column), roles[column], nan, nan, nan, nan, nan, nan, nan, nan, nan});
  }
  return summaries;
}

}  // namespace

DrawSums sum_draws(std::span<const float> draws) {
  const double origin = draws.front();
  double sum = 0;
  double squares = 0;
#pragma omp simd reduction(+ : sum, squares)
  for (std::size_t index = 0; index < draws.size(); ++index) {
    sum += draws[index] - origin;
    squares += (draws[index] - origin) * (draws[index] - origin);
  }
  return {origin, sum, squares};
}

std::vector<Summary> summarise(const DrawStore& store, std::span<const std::size_t> columns) {
  std::vector<Summary> summaries = blank_summaries(store.layout(), columns);
  const std::size_t size = store.chains() * store.draws();
  if (size == 0 || columns.empty()) return summaries;

  const std::vector<float> score_table = normal_score_table(store.draws() / 2 * 2 * store.chains());
  const std::size_t workers =
      std::clamp<std::size_t>(diagnostics_budget_bytes / (diagnostics_bytes_per_draw * size), 1,
                              std::min<std::size_t>(thread_count(), columns.size()));
  std::atomic<std::size_t> next = 0;
  parallel_for(workers, [&](std::size_t /*worker*/) {
    if (next >= columns.size()) return;
    ColumnSummariser summariser(store, score_table);
    for (std::size_t index = next++; index < columns.size(); index = next++) {
      summariser.summarise(columns[index], summaries[index]);
    }
  });
  return summaries;
}

}  // namespace nadir
