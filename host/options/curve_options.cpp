#include "host/options/curve_options.hpp"

#include <algorithm>
#include <cmath>

#include "host/options/common_options.hpp"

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

Population read_true_population(const ModelSpec& model, std::size_t covariates,
                                const Settings& settings) {
  const CurveSpec& curve = model.curve;
  const auto alpha = read_per_effect(
      settings, "simulate.curve.alpha", {-50, 50}, curve,
      [](const Effect& effect) { return normal_scale(effect.transform, effect.centre); });
  const auto omega = read_per_effect(settings, "simulate.curve.omega", {0, 50}, curve,
                                     [](const Effect&) { return 0.5; });
  const auto value_of = [&](const SharedParameter& parameter) {
    const std::string& name = parameter.variable;
    if (name == "omega") return omega[parameter.effect];
    if (name == "false_zeros") return settings.number("simulate.curve.false_zeros", {0, 0.99});
    return settings.number(name == "b" ? "simulate.curve.proportional" : "simulate.curve.noise",
                           not_negative);
  };
  constexpr double next_to_nothing = 1e-100;  // 0 has no logarithm
  Population population;
  for (int d = 0; const SharedParameter& parameter : shared_parameters(model)) {
    population.shared.at(d++) =
        parameter.variable == "alpha"
            ? alpha[parameter.effect]
            : normal_scale(parameter.transform, std::max(value_of(parameter), next_to_nothing));
  }
  for (const int k : model.population.regressed) {
    population.beta.resize(population.beta.size() + covariates);
    if (curve.effects[k].rate == Rate::growth && covariates >= 1)
      population.beta.back() = settings.number("simulate.curve.rho_r_effect");
    if (curve.effects[k].transform == Transform::logit && covariates >= 2)
      population.beta.end()[-2] = settings.number("simulate.curve.pi_r_effect");
  }
  return population;
}

Simulation read_simulation(const CurveSpec& curve, std::size_t covariates,
                           const Settings& settings) {
  const auto number = [&](const std::string& name, Bounds bounds) {
    return settings.number("simulate.curve." + name, bounds);
  };
  const ModelOptions options = read_model_options(settings, curve);
  Simulation simulation{options.spec};
  const ErrorFamily& error = simulation.model.error.family = options.error.plainest();
  simulation.model.population.baseline = Baseline::pooled;
  simulation.population = read_true_population(simulation.model, covariates, settings);
  simulation.schedule = {.visits = settings.integer("simulate.curve.visits", {1, 100'000}),
                         .spacing = number("spacing", {0.01, 3650}),
                         .jitter = number("jitter", {0, 0.49}),
                         .missed = number("missed", unit_interval),
                         .staggered = number("staggered", unit_interval),
                         .dropout = number("dropout", unit_interval)};
  simulation.resolution = settings.number_or_auto("simulate.curve.resolution", not_negative)
                              .value_or(error.vanishes() ? 1e-5 : 0.01);
  simulation.detection_limit =
      settings.number_or_auto("simulate.curve.detection_limit", not_negative)
          .value_or(usual_detection_limit(error));
  simulation.never_responders = number("never_responders", unit_interval);
  simulation.min_positive =
      std::min(settings.integer("simulate.curve.min_positive"), simulation.schedule.visits);
  if (const double most = number("max_value", not_negative); most > 0) simulation.max_value = most;
  return simulation;
}

}  // namespace

ShownPatients read_shown_patients(const Settings& settings) {
  return {settings.texts("report.show"), settings.count("report.patients")};
}

FitOptions read_fit_options(const Settings& settings, const CurveSpec& curve) {
  return {
      .model = read_model_options(settings, curve),
      .sampler = read_sampler_settings(settings),
      .covariates = read_covariate_options(settings),
      .lab_landmark = read_lab_landmark(settings),
      .log_likelihood = settings.flag("curve.log_likelihood") ? Pointwise::record : Pointwise::omit,
      .forecast = read_forecast_options(settings),
      .rule_settings = given_rule_settings(settings),
      .shown = read_shown_patients(settings),
      .band_draws = settings.count("report.draws", {1}),
      .fitted_draws = settings.count("report.fitted_draws", {1}),
      .worst_patients = settings.count("report.worst_patients", {0, 100}),
      .outlier = {settings.number("report.outlier_false_alarm", unit_interval),
                  settings.number("report.outlier_ratio", {1})},
      .check = {settings.count("report.simulations"),
                settings.number("report.check_false_alarm", unit_interval),
                settings.number("report.check_tolerance", not_negative)},
      .posterior_predictive = settings.flag("report.posterior_predictive")};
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

TrialOptions read_trial_options(const Settings& settings, const CurveSpec& curve) {
  const auto patients = settings.count("simulate.size", {1, settings.number("limits.patients")});
  const auto covariates =
      settings.count("simulate.curve.covariates", {0, settings.number("limits.covariates")});
  TrialOptions options{read_simulation(curve, covariates, settings), read_rule_options(settings),
                       patients, covariates, settings.seed()};
  if (settings.flag("simulate.curve.stop_at_progression"))
    options.simulation.stop_at = options.rule.stated;
  return options;
}

}  // namespace nadir
