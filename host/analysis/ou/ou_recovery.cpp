#include "host/analysis/ou/ou_recovery.hpp"

#include <LBFGSB.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "host/analysis/ou/ou_summaries.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/engine/batch.hpp"
#include "host/models/choose_target.hpp"
#include "host/models/ou/ou_posterior.hpp"

namespace nadir {
namespace {

/// Minus the log-likelihood. It remembers the best point, since the optimiser may throw.
struct OuObjective {
  const OuSeries& series;
  double jitter;
  Eigen::VectorXd best;
  Eigen::VectorXd best_gradient;
  double least = std::numeric_limits<double>::infinity();

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    const OuMarginal<double> fit = filter_ou_series(OuKind::direct, {x[1], x[2] * x[2], jitter},
                                                    series.years, series.values, x[0])
                                       .marginal(0, 0);
    gradient << -fit.mean_slope, -fit.rate_slope[0], -2 * x[2] * fit.rate_slope[1];
    if (-fit.log_density < least) {
      least = -fit.log_density;
      best = x;
      best_gradient = gradient;
    }
    return -fit.log_density;
  }
};

/// LBFGS++ throws when a line search stalls, even at the optimum. A fresh start from the best point
/// usually gets past a stall elsewhere.
void minimise_within(OuObjective& objective, Eigen::VectorXd x, const Eigen::VectorXd& lower,
                     const Eigen::VectorXd& upper) {
  constexpr int most_starts = 3;
  LBFGSpp::LBFGSBParam<double> parameters;
  parameters.max_iterations = 1000;
  parameters.max_linesearch = 50;
  parameters.delta = 0;
  for (int start = 0; start < most_starts && x.size() > 0; ++start) {
    try {
      double value = 0;
      LBFGSpp::LBFGSBSolver<double>(parameters).minimize(objective, x, value, lower, upper);
      return;
    } catch (const std::exception&) {
      x = objective.best;
    }
  }
}

OuEstimate positive_moments(double mu, double theta, double sigma) {
  if (std::isfinite(mu + theta + sigma) && theta > 0 && sigma > 0) return {{mu, theta, sigma}};
  return {.fault = "no positive solution"};
}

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
  if (fit.divergences > 0) {
    estimate.fault = "divergent";
  } else if (!fit.verdict.converged) {
    estimate.fault = "not converged";
  } else if (std::ranges::max(draws_of("tree_depth")) >= static_cast<float>(max_depth)) {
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
    const auto own = runs.subspan(scenario * options.simulations, options.simulations);
    add_performance_rows(table, std::to_string(scenario + 1), own, options.unidentified);
  }
  return table;
}

void judge_ou_recovery(const std::vector<OuRecovery>& runs, Findings& findings) {
  constexpr std::size_t tolerated_percent = 1;
  const std::size_t reliable =
      estimator_errors(runs, ou_method::bayes, 0, Unidentified::scored).reliable;
  findings.verdict.push_back(
      fmt::format("{} of {} Bayesian fits are reliable.", reliable, runs.size()));
  if (100 * (runs.size() - reliable) > tolerated_percent * runs.size()) {
    findings.shortfalls.push_back(fmt::format(
        "{} are not; estimates.csv says why for each. Leave out --draws and --warmup, or raise "
        "sampler.retunes.",
        counted(runs.size() - reliable, "Bayesian fit")));
  }
}

}  // namespace

OuEstimate ou_maximum_likelihood(const OuSeries& series, const OuLikelihoodSearch& search) {
  const Eigen::VectorXd lower = Eigen::Vector3d(search.mu.min, search.rates.min, search.rates.min);
  const Eigen::VectorXd upper = Eigen::Vector3d(search.mu.max, search.rates.max, search.rates.max);
  Eigen::VectorXd x =
      Eigen::Vector3d(mean(series.values), search.first_theta,
                      std::max(standard_deviation(series.values), search.least_first_sigma))
          .cwiseMax(lower)
          .cwiseMin(upper);
  OuObjective objective{series, search.jitter};
  minimise_within(objective, x, lower, upper);
  if (objective.best.size() == 0) return {.fault = "no finite likelihood"};

  x = objective.best;
  OuEstimate estimate{{x[0], x[1], x[2]}};
  const Eigen::VectorXd margin = (x - lower).cwiseMin(upper - x);
  if (series.transitions() < 2) {
    estimate.fault = ou_unidentified;
  } else if (margin.minCoeff() < 1e-4) {
    estimate.fault = "on a bound";
  } else if (!(objective.best_gradient.lpNorm<Eigen::Infinity>() < 1e-3)) {
    estimate.fault = "not converged";
  }
  return estimate;
}

OuEstimate ou_moments(const OuSeries& series) {
  const std::vector<double>& x = series.values;
  const std::span<const double> previous(x.data(), series.transitions());
  const auto steps = static_cast<double>(previous.size());
  const double mu = mean(x);
  const double previous_mean = mean(previous);
  double covariance = 0;
  for (std::size_t j = 0; j < previous.size(); ++j) {
    covariance += (x[j] - previous_mean) * (x[j + 1] - x[j]) / (steps - 1);
  }
  const double theta = -covariance / (variance(x) * steps / (steps + 1));
  std::vector<double> residuals(previous.size());
  for (std::size_t j = 0; j < previous.size(); ++j)
    residuals[j] = x[j + 1] - x[j] + theta * (x[j] - mu);
  return positive_moments(mu, theta, standard_deviation(residuals) / std::numbers::sqrt2);
}

OuEstimate ou_imputed_moments(const OuSeries& series, const OuEstimate& maximum_likelihood) {
  const auto [mu, theta, sigma] = maximum_likelihood.value;
  const double half = (series.years[1] - series.years[0]) / 2;
  OuSeries imputed = series;
  imputed.years.insert(imputed.years.begin() + 1, series.years[0] + half);
  imputed.values.insert(imputed.values.begin() + 1,
                        mu + (series.values[0] - mu) * std::exp(-theta * half));
  return ou_moments(imputed);
}

/// With z = x - mean, theta solves sum z_j (z_(j+1) - z_j exp(-theta d_j)) = 0, which rises with
/// it.
OuEstimate ou_gap_aware_moments(const OuSeries& series) {
  const double mu = mean(series.values);
  const auto total = [&](double theta, auto term) {
    double sum = 0;
    for (std::size_t j = 0; j < series.transitions(); ++j) {
      const OuDecay<double> decay(theta, series.years[j + 1] - series.years[j]);
      const double z = series.values[j] - mu;
      sum += term(z, series.values[j + 1] - mu - decay.kept * z, decay.spread);
    }
    return sum;
  };
  const auto balance = [&](double theta) {
    return total(theta, [](double z, double error, double /*spread*/) { return z * error; });
  };
  double low = 1e-9;
  double high = 1e9;
  if (!(balance(low) < 0 && balance(high) > 0)) return positive_moments(mu, undefined, undefined);
  while (high > low * (1 + 1e-12)) {
    const double middle = std::sqrt(low * high);
    (balance(middle) < 0 ? low : high) = middle;
  }
  const double squares =
      total(low, [](double /*z*/, double error, double spread) { return error * error / spread; });
  return positive_moments(mu, low, std::sqrt(squares / static_cast<double>(series.transitions())));
}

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
