#include "host/analysis/ou/ou_recovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/ou/ou_interval.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/data/load_cohort.hpp"
#include "host/diagnostics/pooled_draws.hpp"
#include "host/engine/batch.hpp"
#include "host/models/choose_target.hpp"
#include "host/models/ou/ou_posterior.hpp"
#include "host/options/ou_options.hpp"
#include "host/options/sampler_options.hpp"
#include "host/report/fit_output.hpp"
#include "host/report/progress.hpp"

namespace nadir {
namespace {

OuPrior read_log_normal_prior(const Settings& settings, std::string_view key) {
  const std::vector<double> given = numbers_exactly(settings, key, 2);
  if (given[0] <= 0 || given[1] <= 0) settings.refuse(key, "give a positive median and log SD");
  return {.link = OuLink::exp, .centre = std::log(given[0]), .sd = given[1]};
}

/// The hierarchical model, with one patient, a fixed population and no tau.
OuModel read_lone_series_model(const Settings& settings) {
  const std::vector<double> mu = numbers_exactly(settings, "recover.mu_prior", 2);
  if (mu[1] <= 0) settings.refuse("recover.mu_prior", "give a mean and a positive SD");
  return {.theta = read_log_normal_prior(settings, "recover.theta_prior"),
          .sigma = read_log_normal_prior(settings, "recover.sigma_prior"),
          .tau = OuPrior::fixed_at(0),
          .mu_mean = OuPrior::fixed_at(mu[0]),
          .mu_sd = OuPrior::fixed_at(mu[1]),
          .jitter = settings.number("ou.jitter", {1e-16, 1})};
}

OuLikelihoodSearch read_likelihood_search(const Settings& settings, double jitter) {
  const std::vector<double> mu = numbers_exactly(settings, "recover.mu_bounds", 2);
  const std::vector<double> rates = numbers_exactly(settings, "recover.rate_bounds", 2);
  const std::vector<double> start = numbers_exactly(settings, "recover.start", 2);
  if (mu[0] >= mu[1]) settings.refuse("recover.mu_bounds", "give the lower bound first");
  if (rates[0] <= 0 || rates[0] >= rates[1]) {
    settings.refuse("recover.rate_bounds", "give two positive bounds, the lower first");
  }
  return {{mu[0], mu[1]}, {rates[0], rates[1]}, start[0], start[1], jitter};
}

std::vector<OuTriple> read_ou_scenarios(const Settings& settings) {
  const std::vector<double> mu = settings.numbers("recover.mu");
  const std::vector<double> theta = settings.numbers("recover.theta", positive);
  const std::vector<double> sigma = settings.numbers("recover.sigma", positive);
  if (mu.empty() || theta.size() != mu.size() || sigma.size() != mu.size()) {
    settings.refuse("recover.mu",
                    "give --mu, --theta and --sigma one number each for every scenario");
  }
  std::vector<OuTriple> scenarios(mu.size());
  for (std::size_t i = 0; i < mu.size(); ++i) scenarios[i] = {mu[i], theta[i], sigma[i]};
  return scenarios;
}

std::vector<OuRecovery> simulate_ou_recoveries(const OuModel& model, const OuCohort& schedules,
                                               const Settings& settings) {
  constexpr std::uint32_t purpose = 0x6f757265;
  const std::vector<OuTriple> scenarios = read_ou_scenarios(settings);
  const auto each = static_cast<std::uint32_t>(settings.integer("recover.simulations", {1, 1e5}));
  std::vector<OuRecovery> runs;
  for (std::uint32_t scenario = 0; scenario < scenarios.size(); ++scenario) {
    const auto [mu, theta, sigma] = scenarios[scenario];
    for (std::uint32_t repeat = 0; repeat < each; ++repeat) {
      Random random(settings.seed(), {purpose, scenario, repeat});
      OuSeries series = schedules.series[random.index(schedules.series.size())];
      const double first = mu + sigma / std::sqrt(2 * theta) * random.normal();
      series.values = simulate_ou_values(model, {mu, theta, sigma, 0}, series.years, first, random);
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

std::string ou_recovery_methods(const OuModel& model, const OuLikelihoodSearch& search,
                                const ConvergenceRule& rule) {
  return fmt::format(
      "Each simulation drew one Ornstein-Uhlenbeck series, started from the stationary law, on the "
      "schedule of a patient picked at random. Bayesian estimates are posterior means given the "
      "first value, by NUTS, under mu ~ Normal({:g}, {:g}), log theta ~ Normal({:.3g}, {:g}) and "
      "log sigma ~ Normal({:.3g}, {:g}); they count as reliable with R-hat at most {:g}, bulk and "
      "tail ESS at least {:g}, no divergence and no tree at the depth limit. Maximum likelihood "
      "used L-BFGS-B with mu in [{:g}, {:g}] and theta and sigma in [{:g}, {:g}], and is reliable "
      "if it converged off those bounds from three or more points. Moment estimates are reliable "
      "if finite and positive. Errors are over the finite estimates, reliable or not.",
      model.mu_mean.floor, model.mu_sd.floor, model.theta.centre, model.theta.sd,
      model.sigma.centre, model.sigma.sd, rule.shared_r_hat, rule.shared_ess, search.mu.min,
      search.mu.max, search.rates.min, search.rates.max);
}

}  // namespace

void recover_ou(const std::filesystem::path& data, const Settings& settings, Result& result) {
  const OuModel model = read_lone_series_model(settings);
  const OuLikelihoodSearch search = read_likelihood_search(settings, model.jitter);
  const double mass = settings.number("ou.checks.mass", {0.5, 0.998});
  SamplerSettings sampler = read_sampler_settings(settings);
  // One divergence makes a fit unreliable, so one is reason to tune again.
  sampler.rule.divergent_share = 0;
  Cohort cohort = load_cohort(data, settings);
  std::vector<OuRecovery> runs = simulate_ou_recoveries(
      model, ou_schedules(cohort, read_ou_cohort_options(settings)), settings);
  result.add_cohort(cohort);

  Backend backend;
  {
    Progress progress(settings, "Fitting");
    const auto make = [&](std::size_t index) {
      return Fit{.key = {.replicate = static_cast<std::uint32_t>(index)},
                 .posterior = ou_posterior(model, {.series = {runs[index].series}})};
    };
    const auto done = [&](std::size_t index, const FitResult& fit) {
      runs[index].estimates[ou_method::bayes] = bayesian_ou_estimate(fit, sampler.max_depth, mass);
      add_classical_estimates(runs[index], search);
      if (index == 0) backend = fit.backend;
    };
    run_batch({runs.size(), make, done, [&](double share) { progress.update(share); }}, sampler,
              choose_target(read_context(settings).device, sampler, runs.size()));
  }
  {
    Findings findings;
    add_sampler_facts(findings, backend, Sampler::nuts);
    result.add(findings);
  }
  describe_ou_recovery(runs, settings, result);
  result.report.methods = ou_recovery_methods(model, search, sampler.rule);
}

}  // namespace nadir
