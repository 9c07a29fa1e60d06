#include "host/options/ou_options.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/options/common_options.hpp"
#include "host/options/curve_options.hpp"

namespace nadir {
namespace {

OuPrior read_softplus_prior(const Settings& settings, std::string_view key) {
  const std::vector<double> given = numbers_exactly(settings, key, 4);
  if (given[0] < 0 || given[1] <= 0 || given[3] <= 0) {
    settings.refuse(key, "give a floor of 0 or more, a positive gain, a mean and a positive SD");
  }
  return {OuLink::softplus, given[0], given[1], given[2], given[3]};
}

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

OuCheckSettings read_ou_check_settings(const Settings& settings) {
  return {
      .mass = settings.number("ou.checks.mass", {0.5, 0.998}),
      .first = settings.flag("ou.checks.score_first") ? FirstValue::scored : FirstValue::skipped,
      .draws = settings.integer("ou.checks.draws", {1, 1e5}),
      .resamples = settings.integer("ou.checks.resamples", {10, 1e6}),
      .seed = settings.seed()};
}

}  // namespace

std::vector<double> numbers_exactly(const Settings& settings, std::string_view key,
                                    std::size_t count) {
  std::vector<double> numbers = settings.numbers(key);
  if (numbers.size() != count) settings.refuse(key, fmt::format("give {} numbers", count));
  return numbers;
}

OuModel read_ou_model(const Settings& settings, OuKind kind) {
  const std::vector<double> mu_mean = numbers_exactly(settings, "ou.prior.mu_mean", 2);
  if (mu_mean[1] <= 0) settings.refuse("ou.prior.mu_mean", "give a mean and a positive SD");
  return {.kind = kind,
          .theta = read_softplus_prior(settings, "ou.prior.theta"),
          .sigma = read_softplus_prior(settings, "ou.prior.sigma"),
          .tau = OuPrior::half_normal_of(settings.number("ou.prior.tau", positive)),
          .mu_mean = {.centre = mu_mean[0], .sd = mu_mean[1]},
          .mu_sd = OuPrior::half_normal_of(settings.number("ou.prior.mu_sd", positive)),
          .jitter = settings.number("ou.jitter", {1e-16, 1}),
          .origin = settings.number_or_auto("ou.origin").value_or(0),
          .unit = settings.number_or_auto("ou.unit", positive).value_or(1),
          .pointwise = settings.flag("ou.log_likelihood")};
}

OuCohortOptions read_ou_cohort_options(const Settings& settings) {
  const std::string group = settings.text("ou.group");
  return {.same_day = settings.number("ou.same_day", not_negative),
          .times_certain = settings.given("ou.same_day") || settings.given("input.time_unit"),
          .group = group == "none" ? ""
                   : group.empty() ? "group"
                                   : group,
          .group_required = !group.empty() || !settings.text("patients.file").empty(),
          .max_groups = settings.count("ou.max_groups", {1}),
          .censored_at_limit =
              settings.choice<bool>("ou.censored", {{"refuse", false}, {"limit", true}})};
}

OuFitOptions read_ou_fit_options(const Settings& settings, OuKind kind) {
  return {.sampler = read_sampler_settings(settings),
          .model = read_ou_model(settings, kind),
          .scale = {.origin = settings.number_or_auto("ou.origin"),
                    .unit = settings.number_or_auto("ou.unit", positive),
                    .largest_plain = settings.number("ou.largest_plain", positive),
                    .smallest_plain = settings.number("ou.smallest_plain", not_negative)},
          .cohort = read_ou_cohort_options(settings),
          .checks = read_ou_check_settings(settings),
          .first_check = settings.integer_or_auto("ou.first_check", {1}),
          .shown = read_shown_patients(settings),
          .companion = settings.text("ou.companion")};
}

OuRecoveryOptions read_ou_recovery_options(const Settings& settings) {
  const OuModel model = read_lone_series_model(settings);
  return {
      .model = model,
      .search = read_likelihood_search(settings, model.jitter),
      .mass = read_ou_check_settings(settings).mass,
      .sampler = read_sampler_settings(settings),
      .cohort = read_ou_cohort_options(settings),
      .scenarios = read_ou_scenarios(settings),
      .simulations = static_cast<std::uint32_t>(settings.integer("recover.simulations", {1, 1e5})),
      .unidentified = settings.flag("recover.score_unidentified") ? Unidentified::scored
                                                                  : Unidentified::skipped};
}

OuDesign read_ou_design(const Settings& settings, OuKind kind) {
  OuDesign design{
      .model = read_ou_model(settings, kind),
      .seed = settings.seed(),
      .size = settings.integer("simulate.ou.size", {1, settings.number("limits.patients")}),
      .visits = settings.integer("simulate.ou.visits", {2, 1e5}),
      .spacing = settings.number("simulate.ou.spacing", {1, 1e5}),
      .first = numbers_exactly(settings, "simulate.ou.first", 2),
      .truth = {.theta = settings.numbers("simulate.ou.theta", positive),
                .sigma = settings.numbers("simulate.ou.sigma", not_negative),
                .tau = settings.number("simulate.ou.tau", not_negative),
                .mu_mean = settings.number("simulate.ou.mu_mean"),
                .mu_sd = settings.number("simulate.ou.mu_sd", not_negative)}};
  if (design.truth.theta.empty() || design.truth.sigma.size() != design.truth.theta.size()) {
    settings.refuse("simulate.ou.sigma",
                    "give one --sigma for each --theta, one of each for a group");
  }
  return design;
}

}  // namespace nadir
