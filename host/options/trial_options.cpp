#include "host/options/trial_options.hpp"

#include <algorithm>

#include "host/options/forecast_options.hpp"
#include "kernels/models/curves.hpp"

namespace nadir {
namespace {

std::vector<Effect> effect_kinds(CurveKind curve) {
  return visit_curve(curve, []<class Model>(Model) {
    return std::vector<Effect>(Model::kinds.begin(), Model::kinds.end());
  });
}

std::vector<double> effect_list(const Settings& settings, std::string_view key, Bounds bounds) {
  std::vector<double> list = settings.numbers(key, bounds);
  if (list.size() != max_effects) settings.refuse(key, "give four numbers: rho_s, rho_r, pi_r, m0");
  return list;
}

PopulationValues read_population(CurveKind curve, std::size_t covariates,
                                 const Settings& settings) {
  const std::vector<double> alpha = effect_list(settings, "simulate.curve.alpha", {-50, 50});
  const std::vector<double> omega = effect_list(settings, "simulate.curve.omega", {0, 50});
  PopulationValues population;
  population.sigma = settings.number("simulate.curve.noise", not_negative);
  population.proportional = settings.number("simulate.curve.proportional", not_negative);
  const std::vector<Effect> kinds = effect_kinds(curve);
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    population.alpha[k] = alpha[static_cast<std::size_t>(kinds[k])];
    population.omega[k] = omega[static_cast<std::size_t>(kinds[k])];
    std::vector<double>& beta = population.beta[k];
    if (kinds[k] == Effect::rho_r && covariates >= 1) {
      beta.resize(covariates);
      beta[covariates - 1] = settings.number("simulate.curve.rho_r_effect");
    } else if (kinds[k] == Effect::pi_r && covariates >= 2) {
      beta.resize(covariates);
      beta[covariates - 2] = settings.number("simulate.curve.pi_r_effect");
    }
  }
  return population;
}

Simulation read_simulation(CurveKind curve, std::size_t covariates, const Settings& settings) {
  const auto number = [&](const std::string& name, Bounds bounds) {
    return settings.number("simulate.curve." + name, bounds);
  };
  Simulation simulation;
  simulation.curve = curve;
  simulation.error =
      settings.choice<ErrorModel>("curve.error", {{"auto", ErrorModel::additive},
                                                  {"additive", ErrorModel::additive},
                                                  {"combined", ErrorModel::combined},
                                                  {"lognormal", ErrorModel::lognormal}});
  simulation.population = read_population(curve, covariates, settings);
  simulation.schedule = {.visits = settings.integer("simulate.curve.visits", {1, 100'000}),
                         .spacing = number("spacing", {0.01, 3650}),
                         .jitter = number("jitter", {0, 0.49}),
                         .missed = number("missed", unit_interval),
                         .staggered = number("staggered", unit_interval),
                         .dropout = number("dropout", unit_interval)};
  const bool lognormal = simulation.error == ErrorModel::lognormal;
  simulation.resolution = settings.number_or_auto("simulate.curve.resolution", not_negative)
                              .value_or(lognormal ? 1e-5 : 0.01);
  simulation.detection_limit =
      settings.number_or_auto("simulate.curve.detection_limit", not_negative)
          .value_or(lognormal ? 0.01 : 0);
  simulation.never_responders = number("never_responders", unit_interval);
  simulation.min_positive =
      std::min(settings.integer("simulate.curve.min_positive"), simulation.schedule.visits);
  if (const double most = number("max_value", not_negative); most > 0) simulation.max_value = most;
  return simulation;
}

}  // namespace

TrialOptions read_trial_options(const Settings& settings, CurveKind curve) {
  const auto patients = static_cast<std::size_t>(
      settings.integer("simulate.size", {1, settings.number("limits.patients")}));
  const auto covariates = static_cast<std::size_t>(
      settings.integer("simulate.curve.covariates", {0, settings.number("limits.covariates")}));
  TrialOptions options{read_simulation(curve, covariates, settings), read_rule_options(settings),
                       patients, covariates, settings.seed()};
  if (settings.flag("simulate.curve.stop_at_progression"))
    options.simulation.stop_at = options.rule.stated;
  return options;
}

}  // namespace nadir
