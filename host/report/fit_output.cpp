// The parts of a fit's report that every model shares.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/sampled_fit.hpp"
#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_traced_variables = 12;
constexpr std::size_t most_traced_chains = 4;
constexpr std::size_t most_traced_draws = 100;
constexpr std::size_t most_ranked_draws = 500;
constexpr std::size_t rank_bins = 10;
constexpr std::size_t most_shown_rows = 24;

ResultTable shared_table(const std::vector<Summary>& summaries) {
  ResultTable table{
      .columns = {"Variable", "Mean", "SD", "2.5%", "Median", "97.5%", "Bulk ESS", "Tail ESS",
                  "R-hat"},
      .title = "Posterior of the population parameters",
      .caption = "ESS is the effective sample size. summary.csv holds every variable."};
  for (const Summary& row : summaries) {
    if (row.role != Role::shared) continue;
    table.rows.push_back({row.variable, row.mean, row.sd, row.q2_5, row.q50, row.q97_5,
                          std::floor(row.ess_bulk), std::floor(row.ess_tail),
                          r_hat_text(row.r_hat)});
  }
  return table;
}

/// One column's draws, as [chain][draw], of the first few chains.
struct TracedColumn {
  std::string name;
  std::vector<float> values;
  std::size_t chains;
  std::size_t draws;

  std::size_t stride(std::size_t most) const { return (draws + most - 1) / most; }
};

std::string chain_label(std::size_t chain) { return fmt::format("Chain {}", chain + 1); }

Panel trace_panel(const TracedColumn& column) {
  Panel panel{.title = column.name, .x = {"Draw"}};
  for (std::size_t chain = 0; chain < column.chains; ++chain) {
    Layer trace{.label = chain_label(chain), .stroke = Stroke::thin};
    for (std::size_t draw = 0; draw < column.draws; draw += column.stride(most_traced_draws)) {
      trace.add(static_cast<double>(draw + 1),
                significant(column.values[chain * column.draws + draw]));
    }
    panel.layers.push_back(std::move(trace));
  }
  return panel;
}

Panel rank_panel(const TracedColumn& column) {
  std::vector<double> pooled;
  for (std::size_t chain = 0; chain < column.chains; ++chain) {
    for (std::size_t draw = 0; draw < column.draws; draw += column.stride(most_ranked_draws)) {
      pooled.push_back(column.values[chain * column.draws + draw]);
    }
  }
  const std::vector<double> rank = ranks(pooled);
  const std::size_t each = pooled.size() / column.chains;
  Panel panel{column.name, {"Rank among all chains (%)"}, {.label = "Draws", .min = 0}};
  for (std::size_t chain = 0; chain < column.chains; ++chain) {
    Layer counts{Mark::step, chain_label(chain), {}, std::vector<double>(rank_bins + 1)};
    for (std::size_t edge = 0; edge <= rank_bins; ++edge) {
      counts.x.push_back(100.0 * static_cast<double>(edge) / rank_bins);
    }
    for (const double value : std::span(rank).subspan(chain * each, each)) {
      if (!std::isnan(value))
        ++counts.y[static_cast<std::size_t>(value - 1) * rank_bins / rank.size()];
    }
    counts.y.back() = counts.y[rank_bins - 1];
    panel.layers.push_back(std::move(counts));
  }
  panel.layers.push_back(horizontal_rule(static_cast<double>(each) / rank_bins));
  return panel;
}

/// The shared parameters; of too many, those with the fewest effective draws.
std::vector<const Summary*> traced_variables(const std::vector<Summary>& summaries) {
  std::vector<const Summary*> shared;
  for (const Summary& row : summaries) {
    if (row.role == Role::shared) shared.push_back(&row);
  }
  std::ranges::stable_sort(shared, {}, [](auto* row) { return std::fmax(row->ess_bulk, 0); });
  shared.resize(std::min(shared.size(), most_traced_variables));
  std::ranges::sort(shared);
  return shared;
}

ReportSection sampling_section(const FitResult& fit) {
  const DrawStore& store = *fit.draws;
  const std::size_t chains = std::min(store.chains(), most_traced_chains);
  const std::string which = chains < store.chains()
                                ? fmt::format(" The first {} of {} chains.", chains, store.chains())
                                : "";
  Figure traces{
      "traces", "Trace plots",
      "Evenly spaced draws after warm-up, of the population parameters (at most the twelve "
      "that mix worst). Chains that agree overlap without trend." +
          which};
  Figure rank_plots{"ranks", "Rank plots",
                    "Each chain's draws by their rank among all chains. Chains that agree scatter "
                    "about the dashed line." +
                        which};
  const std::vector<std::string> names = store.layout().column_names();
  for (const Summary* row : traced_variables(fit.verdict.summaries)) {
    const std::size_t place = std::ranges::find(names, row->variable) - names.begin();
    if (place == names.size() || store.draws() == 0) continue;
    const TracedColumn column{row->variable, pooled_draws(store, place), chains, store.draws()};
    traces.panels.push_back(trace_panel(column));
    rank_plots.panels.push_back(rank_panel(column));
  }
  return {"Sampling", {std::move(traces), std::move(rank_plots)}};
}

}  // namespace

void present(const std::vector<Summary>& summaries, Result& result) {
  CsvWriter csv(result.file("summary.csv"), {"variable", "mean", "sd", "q2.5", "q50", "q97.5",
                                             "mcse_mean", "ess_bulk", "ess_tail", "r_hat"});
  for (const Summary& row : summaries) {
    csv.row(row.variable, row.mean, row.sd, row.q2_5, row.q50, row.q97_5, row.mcse_mean,
            row.ess_bulk, row.ess_tail, row.r_hat);
  }
  csv.close();
}

void present(const FitResult& fit, Result& result) {
  present(fit.verdict.summaries, result);
  Report& report = result.report;
  ResultTable table = shared_table(fit.verdict.summaries);
  report.sections.insert(report.sections.begin(), {"Population", {table}});
  report.sections.push_back(sampling_section(fit));
  if (table.rows.size() > most_shown_rows) {
    table.rows.resize(most_shown_rows);
    table.rows.emplace_back(table.columns.size(), "...");
  }
  result.show(std::move(table));
}

std::string sampling_methods(const FitResult& fit, const ConvergenceRule& rule) {
  return fmt::format(
      "The posterior was sampled with {}, in {} of {} after warm-up{}. Convergence required {} "
      "R-hat of at most {} and bulk and tail effective sample sizes of at least {} for every "
      "population parameter, and {} and {} for every patient's effect and coefficient, {:g}% of "
      "which had also to meet the stricter R-hat; the fit {} this rule, and {}.",
      fit.sampler == Sampler::nuts
          ? "the No-U-Turn sampler"
          : "a blocked sampler that alternates Hamiltonian updates of each patient's effects with "
            "updates of the population",
      counted(fit.draws->chains(), "chain"), counted(fit.draws->draws(), "draw"),
      fit.thin > 1 ? fmt::format(", keeping one iteration in {}", fit.thin) : "",
      fit.draws->chains() > most_plain_chains ? "a rank-normalised nested"
                                              : "a rank-normalised split",
      rule.shared_r_hat, rule.shared_ess, rule.individual_r_hat, rule.individual_ess,
      100 * rule.individual_share, fit.verdict.converged ? "met" : "did not meet",
      divergence_text(fit));
}

}  // namespace nadir
