#include "host/report/fit_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/io/csv_writer.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_traced_variables = 12;
constexpr std::size_t most_traced_chains = 4;
constexpr std::size_t most_traced_draws = 100;
constexpr std::size_t most_ranked_draws = 500;
constexpr std::size_t rank_bins = 10;
constexpr std::size_t most_shown_rows = 24;
constexpr std::size_t most_told_shortfalls = 6;

std::string r_hat_text(double r_hat) {
  return std::isfinite(r_hat) ? fmt::format("{:.3f}", r_hat) : readable(r_hat);
}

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

std::string divergence_text(const FitResult& fit) {
  const std::size_t draws = fit.draws->chains() * fit.draws->draws();
  if (fit.sampler == Sampler::nuts) {
    return fmt::format("{} of {} transitions diverged", fit.divergences,
                       draws * static_cast<std::size_t>(fit.thin));
  }
  return fmt::format(
      "{} of {} draws followed a divergent move of the population, which was rejected",
      fit.divergences, draws);
}

void add_shortfalls(Report& report, std::span<const std::string> shortfalls) {
  const auto told = shortfalls.first(std::min(shortfalls.size(), most_told_shortfalls));
  report.shortfalls.insert(report.shortfalls.end(), told.begin(), told.end());
  if (told.size() < shortfalls.size()) {
    report.shortfalls.push_back(fmt::format("And {} more; summary.csv has every diagnostic.",
                                            shortfalls.size() - told.size()));
  }
  report.shortfalls.emplace_back(
      "The fit has not converged, so do not report it. Try more --draws (or leave that out, to run "
      "on until converged), a longer --warmup, or narrower priors.");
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
      trace.x.push_back(static_cast<double>(draw + 1));
      trace.y.push_back(significant(column.values[chain * column.draws + draw]));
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
std::vector<std::string> traced_variables(const std::vector<Summary>& summaries) {
  std::vector<const Summary*> shared;
  for (const Summary& row : summaries) {
    if (row.role == Role::shared) shared.push_back(&row);
  }
  if (shared.size() > most_traced_variables) {
    const auto ess = [](const Summary* row) {
      return std::isnan(row->ess_bulk) ? 0 : row->ess_bulk;
    };
    std::stable_sort(shared.begin(), shared.end(),
                     [&](auto* a, auto* b) { return ess(a) < ess(b); });
    shared.resize(most_traced_variables);
    std::sort(shared.begin(), shared.end());
  }
  std::vector<std::string> names;
  for (const Summary* row : shared) names.push_back(row->variable);
  return names;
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
  for (const std::string& name : traced_variables(fit.verdict.summaries)) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end() || store.draws() == 0) continue;
    TracedColumn column{name, std::vector<float>(store.chains() * store.draws()), chains,
                        store.draws()};
    store.read(static_cast<std::size_t>(found - names.begin()), 1, column.values);
    traces.panels.push_back(trace_panel(column));
    rank_plots.panels.push_back(rank_panel(column));
  }
  return {"Sampling", {std::move(traces), std::move(rank_plots)}};
}

}  // namespace

std::span<const Summary> summaries_of(const Verdict& verdict, const std::string& variable) {
  const auto belongs = [prefix = variable + "["](const Summary& row) {
    return row.variable.starts_with(prefix);
  };
  const auto first = std::find_if(verdict.summaries.begin(), verdict.summaries.end(), belongs);
  return {first, std::find_if_not(first, verdict.summaries.end(), belongs)};
}

void record_sampler(Result& result, const Backend& backend, Sampler sampler) {
  result.record("device", backend.target == Target::cuda ? "cuda" : "cpu");
  result.record("instruction_set", target_name(backend.target));
  result.record("precision", backend.precision == Precision::float32 ? "single" : "double");
  result.record("sampler", sampler_name(sampler));
}

void write_summaries(const std::filesystem::path& file, const std::vector<Summary>& summaries) {
  CsvWriter csv(file, {"variable", "mean", "sd", "q2.5", "q50", "q97.5", "mcse_mean", "ess_bulk",
                       "ess_tail", "r_hat"});
  for (const Summary& row : summaries) {
    csv.row(row.variable, row.mean, row.sd, row.q2_5, row.q50, row.q97_5, row.mcse_mean,
            row.ess_bulk, row.ess_tail, row.r_hat);
  }
  csv.close();
}

Summary worst_diagnostics(const std::vector<Summary>& summaries) {
  Summary worst{.ess_bulk = HUGE_VAL, .ess_tail = HUGE_VAL};
  for (const Summary& row : summaries) {
    if (row.role != Role::shared && row.role != Role::individual) continue;
    if (std::isnan(row.r_hat) || row.r_hat > worst.r_hat) worst.r_hat = row.r_hat;
    if (std::isnan(row.ess_bulk) || row.ess_bulk < worst.ess_bulk) worst.ess_bulk = row.ess_bulk;
    if (std::isnan(row.ess_tail) || row.ess_tail < worst.ess_tail) worst.ess_tail = row.ess_tail;
  }
  return worst;
}

void describe_fit(Result& result, const FitResult& fit) {
  const Verdict& verdict = fit.verdict;
  write_summaries(result.file("summary.csv"), verdict.summaries);

  const Summary worst = worst_diagnostics(verdict.summaries);
  record_sampler(result, fit.backend, fit.sampler);
  result.record("converged", verdict.converged);
  result.record("chains", fit.draws->chains());
  result.record("draws", fit.draws->draws());
  result.record("thin", fit.thin);
  result.record("retunes", fit.retunes);
  result.record("divergences", fit.divergences);
  result.record("max_r_hat", worst.r_hat);
  result.record("min_ess_bulk", worst.ess_bulk);
  result.record("min_ess_tail", worst.ess_tail);

  Report& report = result.report;
  // The blocked sampler has other moves over the ground where one diverges, so there the count is
  // no sign of bias, and it is left to the methods.
  report.findings.insert(
      report.findings.begin(),
      fmt::format("{}: {} of {}; largest R-hat {}, smallest bulk ESS {} and tail ESS {}{}.",
                  verdict.converged ? "Converged" : "Not converged",
                  counted(fit.draws->chains(), "chain"), counted(fit.draws->draws(), "draw"),
                  r_hat_text(worst.r_hat), readable(std::floor(worst.ess_bulk)),
                  readable(std::floor(worst.ess_tail)),
                  fit.sampler == Sampler::nuts ? "; " + divergence_text(fit) : ""));
  if (!verdict.converged) add_shortfalls(report, verdict.shortfalls);

  ResultTable table = shared_table(verdict.summaries);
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
