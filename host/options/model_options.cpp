// The [curve], [prior] and [horseshoe] settings.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/options/common_options.hpp"

namespace nadir {
namespace {

/// `key` names the family, and KEY_log_sd is the log-normal's SD.
Prior read_scale_prior(const Settings& settings, const std::string& key, double scale) {
  const auto family = settings.choice<Prior::Family>(
      key, {{"half-normal", Prior::Family::half_normal}, {"log-normal", Prior::Family::normal}});
  const double sd = settings.number(key + "_log_sd", positive);
  return {family, std::log(scale), family == Prior::Family::normal ? sd : 1};
}

Prior read_half_normal(const Settings& settings, std::string_view key) {
  return {Prior::Family::half_normal, std::log(settings.number(key, positive))};
}

PopulationSpec read_population(const Settings& settings, const CurveSpec& curve) {
  PopulationSpec population{
      .baseline = settings.choice<Baseline>(
          "curve.baseline", {{"pooled", Baseline::pooled}, {"first-value", Baseline::first_value}}),
      .horseshoe = {settings.number_or_auto("horseshoe.expected", positive),
                    settings.number("horseshoe.slab_shape", positive),
                    settings.number("horseshoe.slab_scale", positive),
                    settings.flag("horseshoe.times_sigma")}};
  const auto wide = [](const Effect&) { return 2.0; };
  const auto means = read_per_effect(
      settings, "prior.alpha_mean", {}, curve,
      [](const Effect& effect) { return normal_scale(effect.transform, effect.centre); });
  const auto sds = read_per_effect(settings, "prior.alpha_sd", positive, curve, wide);
  const auto omegas = read_per_effect(settings, "prior.omega_scale", positive, curve, wide);
  for (int k = 0; k < curve.size(); ++k) {
    population.alpha.at(k) = {Prior::Family::normal, means[k], sds[k]};
    population.omega.at(k) = read_scale_prior(settings, "prior.omega", omegas[k]);
    if (k + 1 < curve.size() && curve.effects[k].name != std::string_view("rho_s"))
      population.regressed.push_back(k);
  }
  if (population.baseline == Baseline::first_value)
    population.omega.at(curve.size() - 1) = read_half_normal(settings, "prior.xi_scale");
  return population;
}

ErrorOptions read_error_options(const Settings& settings) {
  using enum ErrorScale;
  ErrorOptions error{
      settings.choice<std::optional<ErrorScale>>("curve.error", {{"auto", {}},
                                                                 {"range", {}},
                                                                 {"additive", additive},
                                                                 {"proportional", proportional},
                                                                 {"combined", combined},
                                                                 {"lognormal", lognormal}}),
      settings.choice<std::optional<Tails>>(
          "curve.tails", {{"auto", {}}, {"normal", Tails::normal}, {"student", Tails::student}}),
      settings.number_or_auto("curve.zero_limit", not_negative),
      settings.choice<std::optional<bool>>("curve.false_zeros",
                                           {{"auto", {}}, {"no", false}, {"yes", true}})};
  if (error.false_zeros.value_or(false) && settings.text("curve.censoring") == "exact")
    settings.refuse("curve.false_zeros",
                    "it needs zeros to be censored, so add --set curve.censoring=left");
  if (settings.text("curve.error") == "auto") return error;
  const ErrorFamily named = error.plainest();
  return {error.scale, named.tails, named.zero_limit, named.false_zeros,
          error.scale ? std::nullopt : std::optional(settings.number("curve.wide_ratio", {1}))};
}

}  // namespace

const CurveSpec& read_curve(const Settings& settings, std::string_view key) {
  std::vector<std::string_view> names;
  for (const CurveSpec& curve : built_in_curves()) names.emplace_back(curve.name);
  return built_in_curves()[settings.choice_index(key, names)];
}

std::vector<double> read_per_effect(const Settings& settings, const std::string& key, Bounds bounds,
                                    const CurveSpec& curve,
                                    const std::function<double(const Effect&)>& otherwise) {
  static const Settings defaults;
  const std::vector<double> given = settings.numbers(key, bounds);
  const bool usual = given == defaults.numbers(key);
  if (given.size() == 1) return std::vector(curve.effects.size(), given.front());
  if (!usual && given.size() == curve.effects.size()) return given;

  constexpr std::array<std::string_view, 4> listed{"rho_s", "rho_r", "pi_r", "m0"};
  std::vector<double> values;
  for (const Effect& effect : curve.effects) {
    const auto place =
        static_cast<std::size_t>(std::ranges::find(listed, effect.name) - listed.begin());
    if (!usual && (place == listed.size() || given.size() != listed.size())) {
      settings.refuse(key, fmt::format("give one number, or one for each of {}",
                                       fmt::join(curve.effect_names(), ", ")));
    }
    values.push_back(place < listed.size() ? given[place] : otherwise(effect));
  }
  return values;
}

ModelOptions read_model_options(const Settings& settings, const CurveSpec& curve) {
  const double share = settings.number("prior.false_zeros", {1e-6, 0.5});
  return {.spec = {curve,
                   {.sigma = read_scale_prior(settings, "prior.sigma", 1),
                    .b = read_half_normal(settings, "prior.proportional_scale"),
                    .false_zeros = {Prior::Family::normal, normal_scale(Transform::logit, share),
                                    settings.number("prior.false_zeros_sd", positive)}},
                   read_population(settings, curve)},
          .error = read_error_options(settings),
          .scale = settings.number_or_auto("curve.scale", positive),
          .sigma_scale = settings.number_or_auto("prior.sigma_scale", positive),
          .sigma_unit = settings.text("prior.sigma_unit"),
          .preset_sigma_scale = !settings.given("prior.sigma_scale"),
          .baseline_window = settings.number("curve.baseline_window", not_negative),
          .censoring = settings.choice<Censoring>(
              "curve.censoring", {{"left", Censoring::left}, {"exact", Censoring::exact}}),
          .min_positive = settings.integer("curve.min_positive")};
}

}  // namespace nadir
