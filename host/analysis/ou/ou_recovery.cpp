#include "host/analysis/ou/ou_recovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/ou/ou_groups.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/engine/batch.hpp"
#include "host/models/choose_target.hpp"
#include "host/models/ou/ou_posterior.hpp"

namespace nadir {
namespace {

std::vector<OuRecovery> simulate_ou_recoveries(const OuCohort& schedules,
                                               const OuRecoveryOptions& options) {
  constexpr std::uint32_t purpose = 0x6f757265;
  const std::vector<OuTriple>& scenarios = options.scenarios;
  std::vector<OuRecovery> runs;
  for (std::uint32_t scenario = 0; scenario < scenarios.size(); ++scenario) {
    const auto [mu, theta, sigma] = scenarios[scenario];
    for (std::uint32_t repeat = 0; repeat < options.simulations; ++repeat) {
      Random random(options.sampler.seed, {purpose, scenario, repeat});
      OuSeries series = schedules.series[random.index(schedules.series.size())];
      const double first = mu + sigma / std::sqrt(2 * theta) * random.normal();
      series.values =
          simulate_ou_values(options.model, {mu, theta, sigma, 0}, series.years, first, random);
      runs.push_back({scenario, scenarios[scenario], std::move(series)});
    }
  }
  return runs;
}

OuEstimate bayesian_ou_estimate(const FitResult& fit, int max_depth, double mass) {
  const auto draws_of = [&](std::string_view variable) {
    return pooled_draws(*fit.draws, fit.draws->layout().column(variable));
  };
  OuEstimate estimate;
  for (std::size_t k = 0; k < estimate.value.size(); ++k) {
    const PosteriorMean posterior = mean_and_hdi(draws_of(ou_triple_names[k]), mass);
    estimate.value[k] = posterior.mean;
    estimate.lower[k] = posterior.lower;
    estimate.upper[k] = posterior.upper;
  }
  const std::vector<float> depths = draws_of("tree_depth");
  if (fit.divergences > 0) {
    estimate.fault = "divergent";
  } else if (!fit.verdict.converged) {
    estimate.fault = "not converged";
  } else if (*std::max_element(depths.begin(), depths.end()) >= static_cast<float>(max_depth)) {
    estimate.fault = "depth limit";
  }
  return estimate;
}

void add_classical_estimates(OuRecovery& run, const OuLikelihoodSearch& search) {
  const OuEstimate likelihood = ou_maximum_likelihood(run.series, search);
  run.estimates[ou_method::likelihood] = likelihood;
  if (run.series.transitions() == 1) {
    run.estimates[ou_method::imputed_moments] = ou_imputed_moments(run.series, likelihood);
    return;
  }
  run.estimates[ou_method::moments] = ou_moments(run.series);
  run.estimates[ou_method::gap_aware_moments] = ou_gap_aware_moments(run.series);
}

void add_performance_rows(ResultTable& table, const std::string& scenario,
                          std::span<const OuRecovery> runs, Unidentified unidentified) {
  for (std::size_t method = 0; method < ou_method::count; ++method) {
    for (std::size_t k = 0; k < ou_triple_names.size(); ++k) {
      const EstimatorErrors found = estimator_errors(runs, method, k, unidentified);
      std::vector<double> sizes;
      std::vector<double> squares;
      for (const double error : found.errors) {
        sizes.push_back(std::abs(error));
        squares.push_back(error * error);
      }
      table.rows.push_back({scenario, ou_method::names[method], ou_triple_names[k], found.total,
                            found.errors.size(), found.reliable, mean(found.errors), mean(sizes),
                            median(sizes), std::sqrt(mean(squares)), mean(found.covered)});
    }
  }
}

ResultTable ou_performance_table(std::span<const OuRecovery> runs,
                                 const OuRecoveryOptions& options) {
  ResultTable table{{"scenario", "method", "parameter", "n_total", "n_finite", "n_reliable", "bias",
                     "mae", "median_ae", "rmse", "coverage_percent"}};
  add_performance_rows(table, "all", runs, options.unidentified);
  for (std::size_t scenario = 0; scenario < options.scenarios.size(); ++scenario) {
    add_performance_rows(table, std::to_string(scenario + 1),
                         runs.subspan(scenario * options.simulations, options.simulations),
                         options.unidentified);
  }
  return table;
}

void judge_ou_recovery(const std::vector<OuRecovery>& runs, Findings& findings) {
  constexpr double tolerated_share = 0.01;
  const std::size_t reliable =
      estimator_errors(runs, ou_method::bayes, 0, Unidentified::scored).reliable;
  findings.verdict.push_back(
      fmt::format("{} of {} Bayesian fits are reliable.", reliable, runs.size()));
  if (static_cast<double>(runs.size() - reliable) >
      tolerated_share * static_cast<double>(runs.size())) {
    findings.shortfalls.push_back(fmt::format(
        "{} are not; estimates.csv says why for each. Leave out --draws and --warmup, or raise "
        "sampler.retunes.",
        counted(runs.size() - reliable, "Bayesian fit")));
  }
}

}  // namespace

double scored_value(const OuEstimate& estimate, std::size_t parameter, Unidentified unidentified) {
  const bool skipped = unidentified == Unidentified::skipped && estimate.fault == ou_unidentified;
  return skipped ? undefined : estimate.value[parameter];
}

EstimatorErrors estimator_errors(std::span<const OuRecovery> runs, std::size_t method,
                                 std::size_t parameter, Unidentified unidentified) {
  EstimatorErrors found;
  for (const OuRecovery& run : runs) {
    const std::optional<OuEstimate>& estimate = run.estimates[method];
    if (!estimate) continue;
    ++found.total;
    found.reliable += estimate->fault.empty() ? 1 : 0;
    const double truth = run.truth[parameter];
    const double value = scored_value(*estimate, parameter, unidentified);
    if (std::isfinite(value)) found.errors.push_back(value - truth);
    if (std::isnan(estimate->lower[parameter])) continue;
    const bool covered = estimate->lower[parameter] <= truth && truth <= estimate->upper[parameter];
    found.covered.push_back(covered ? 100 : 0);
  }
  return found;
}

OuRecoveryStudy recover_ou(const Dataset& data, const OuRecoveryOptions& options,
                           const Context& context) {
  context.begin();
  Cohort cohort = data.cohort;
  OuRecoveryStudy study{options, cohort.sources,
                        simulate_ou_recoveries(ou_schedules(cohort, options.cohort), options)};
  study.findings.left_out = std::move(cohort.left_out);
  std::vector<OuRecovery>& runs = study.runs;
  SamplerSettings sampler = options.sampler;
  // One divergence makes a fit unreliable, so one is reason to tune again.
  sampler.rule.divergent_share = 0;

  const auto make = [&](std::size_t index) {
    return Fit{.key = {.replicate = static_cast<std::uint32_t>(index)},
               .posterior = ou_posterior(options.model, {.series = {runs[index].series}})};
  };
  const auto done = [&](std::size_t index, const FitResult& fit) {
    runs[index].estimates[ou_method::bayes] =
        bayesian_ou_estimate(fit, sampler.max_depth, options.mass);
    add_classical_estimates(runs[index], options.search);
    if (index == 0) add_sampler_facts(study.findings, fit.backend, Sampler::nuts);
  };
  const auto progress = [&](double share) { context.progress("Fitting", share); };
  progress(0);
  run_batch({runs.size(), make, done, progress}, sampler,
            choose_target(context.device, sampler, runs.size()), context);
  progress(1);
  study.performance = ou_performance_table(runs, options);
  judge_ou_recovery(runs, study.findings);
  return study;
}

}  // namespace nadir
