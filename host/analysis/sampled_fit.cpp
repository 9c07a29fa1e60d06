#include "host/analysis/sampled_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/errors.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_told_shortfalls = 6;

void add_shortfalls(Findings& findings, std::span<const std::string> shortfalls) {
  const auto told = shortfalls.first(std::min(shortfalls.size(), most_told_shortfalls));
  findings.shortfalls.insert(findings.shortfalls.end(), told.begin(), told.end());
  if (told.size() < shortfalls.size()) {
    findings.shortfalls.push_back(fmt::format("And {} more; summary.csv has every diagnostic.",
                                              shortfalls.size() - told.size()));
  }
  findings.shortfalls.emplace_back(
      "The fit has not converged, so do not report it. Try more --draws (or leave that out, to run "
      "on until converged), a longer --warmup, or narrower priors.");
}

}  // namespace

void add_convergence(Findings& findings, const FitResult& fit) {
  const Verdict& verdict = fit.verdict;
  const Summary worst = worst_diagnostics(verdict.summaries);
  add_sampler_facts(findings, fit.backend, fit.sampler);
  findings.facts.insert({{"converged", verdict.converged},
                         {"chains", fit.draws->chains()},
                         {"draws", fit.draws->draws()},
                         {"thin", fit.thin},
                         {"retunes", fit.retunes},
                         {"divergences", fit.divergences},
                         {"max_r_hat", worst.r_hat},
                         {"min_ess_bulk", worst.ess_bulk},
                         {"min_ess_tail", worst.ess_tail}});
  // The blocked sampler has other moves over the ground where one diverges, so there the count is
  // no sign of bias, and it is left to the methods.
  findings.verdict.insert(
      findings.verdict.begin(),
      fmt::format("{}: {} of {}; largest R-hat {}, smallest bulk ESS {} and tail ESS {}{}.",
                  verdict.converged ? "Converged" : "Not converged",
                  counted(fit.draws->chains(), "chain"), counted(fit.draws->draws(), "draw"),
                  r_hat_text(worst.r_hat), readable(std::floor(worst.ess_bulk)),
                  readable(std::floor(worst.ess_tail)),
                  fit.sampler == Sampler::nuts ? "; " + divergence_text(fit) : ""));
  if (!verdict.converged) add_shortfalls(findings, verdict.shortfalls);
}

void add_sampler_facts(Findings& findings, const Backend& backend, Sampler sampler) {
  findings.facts["device"] = backend.target == Target::cuda ? "cuda" : "cpu";
  findings.facts["instruction_set"] = target_name(backend.target);
  findings.facts["precision"] = backend.precision == Precision::float32 ? "single" : "double";
  findings.facts["sampler"] = sampler_name(sampler);
}

std::span<const Summary> summaries_of(const Verdict& verdict, const std::string& variable) {
  const auto belongs = [prefix = variable + "["](const Summary& row) {
    return row.variable.starts_with(prefix);
  };
  const auto first = std::ranges::find_if(verdict.summaries, belongs);
  return {first, std::find_if_not(first, verdict.summaries.end(), belongs)};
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

std::string r_hat_text(double r_hat) {
  return std::isfinite(r_hat) ? fmt::format("{:.3f}", r_hat) : readable(r_hat);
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

std::vector<std::size_t> patients_to_draw(const ShownPatients& wanted, const Cohort& cohort) {
  std::vector<std::size_t> shown;
  for (const std::string& id : wanted.ids) {
    const auto patient = find_patient(cohort, id);
    if (!patient)
      throw OptionError("report.show",
                        fmt::format("no patient '{}' is in the fit, so leave that id out", id));
    shown.push_back(*patient);
  }
  if (!shown.empty()) return shown;

  std::vector<std::size_t> order(cohort.patients.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](auto i) { return cohort.patients[i].visits.back().time; });
  const std::size_t count = std::min(wanted.count, order.size());
  for (std::size_t i = 0; i < count; ++i)
    shown.push_back(order[(2 * i + 1) * order.size() / (2 * count)]);
  std::ranges::sort(shown);
  return shown;
}

}  // namespace nadir
