#include "host/options/curve_options.hpp"

#include <algorithm>
#include <cmath>

#include "host/options/forecast_options.hpp"
#include "host/options/input_options.hpp"
#include "host/options/model_options.hpp"
#include "host/options/sampler_options.hpp"
#include "kernels/models/curves.hpp"

namespace nadir {
namespace {

double read_lab_landmark(const Settings& settings) {
  if (settings.given("relapse.lab_landmark") && settings.texts("covariates.series").empty()) {
    settings.refuse("relapse.lab_landmark",
                    "it cuts only the summaries of --lab-series, and a fit uses every value of the "
                    "marker, so leave it out");
  }
  return settings.number_or_auto("relapse.lab_landmark", not_negative).value_or(INFINITY) *
         settings.number("relapse.cycle", positive);
}

/// One who says what progression is wants that event.
std::optional<std::string> read_event(const Settings& settings) {
  if (settings.text("survival.event") != "auto") return settings.text("survival.event");
  if (settings.given("progression.rule") || settings.given("progression.events"))
    return "progression";
  return std::nullopt;
}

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

ShownPatients read_shown_patients(const Settings& settings) {
  return {settings.texts("report.show"),
          static_cast<std::size_t>(settings.integer("report.patients"))};
}

FitOptions read_fit_options(const Settings& settings, CurveKind curve) {
  return {
      .model = read_model_options(settings, curve),
      .sampler = read_sampler_settings(settings),
      .covariates = read_covariate_options(settings),
      .lab_landmark = read_lab_landmark(settings),
      .log_likelihood = settings.flag("curve.log_likelihood") ? Pointwise::record : Pointwise::omit,
      .rule = read_rule_options(settings),
      .rule_settings = given_rule_settings(settings),
      .shown = read_shown_patients(settings),
      .band_draws = static_cast<std::size_t>(settings.integer("report.draws", {1})),
      .simulations = static_cast<std::size_t>(settings.integer("report.simulations"))};
}

SurvivalOptions read_survival_options(const Settings& settings) {
  const bool whole =
      settings.choice<bool>("survival.follow_up", {{"landmark", false}, {"whole", true}});
  if (whole && settings.given("survival.landmark")) {
    settings.refuse(
        "survival.landmark",
        "the whole follow-up is in use, so leave it out or add --set survival.follow_up=landmark");
  }
  const double cycle = settings.number("relapse.cycle", positive);
  const double landmark = settings.number("survival.landmark", positive) * cycle;
  return {.model = read_model_options(settings, read_curve(settings, "survival.curve")),
          .sampler = read_sampler_settings(settings),
          .covariates = read_covariate_options(settings),
          .event = read_event(settings),
          .rule = read_rule_options(settings),
          .further_events = settings.texts("progression.events"),
          .landmark = whole ? std::nullopt : std::optional(landmark),
          .cycle = cycle,
          .interval = settings.number("survival.interval", {0.01, 0.9999}),
          .variances = settings.choice<Variances>(
              "survival.variances", {{"unequal", Variances::unequal}, {"equal", Variances::equal}}),
          .scale = settings.choice<EffectScale>(
              "survival.scale",
              {{"transformed", EffectScale::transformed}, {"natural", EffectScale::natural}}),
          .false_discovery_rate = settings.number("survival.false_discovery_rate", unit_interval)};
}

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
