#include "host/options/survival_options.hpp"

#include "host/options/forecast_options.hpp"
#include "host/options/input_options.hpp"
#include "host/options/model_options.hpp"
#include "host/options/sampler_options.hpp"

namespace nadir {
namespace {

/// One who says what progression is wants that event.
std::optional<std::string> read_event(const Settings& settings) {
  if (settings.text("survival.event") != "auto") return settings.text("survival.event");
  if (settings.given("progression.rule") || settings.given("progression.events"))
    return "progression";
  return std::nullopt;
}

}  // namespace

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

}  // namespace nadir
