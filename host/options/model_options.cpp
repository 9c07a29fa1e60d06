#include "host/options/model_options.hpp"

namespace nadir {
namespace {

ScalePrior::Family read_family(const Settings& settings, std::string_view key) {
  return settings.choice<ScalePrior::Family>(key, {{"half-normal", ScalePrior::Family::half_normal},
                                                   {"log-normal", ScalePrior::Family::log_normal}});
}

std::vector<double> read_per_effect(const Settings& settings, std::string_view key, Bounds bounds) {
  std::vector<double> values = settings.numbers(key, bounds);
  if (values.size() != max_effects)
    settings.refuse(key, "give four numbers: for rho_s, rho_r, pi_r and m0");
  return values;
}

PopulationPrior read_population_prior(const Settings& settings, const ModelOptions& model) {
  const auto means = read_per_effect(settings, "prior.alpha_mean", {});
  const auto sds = read_per_effect(settings, "prior.alpha_sd", positive);
  const auto omegas = read_per_effect(settings, "prior.omega_scale", positive);
  const int effects = static_cast<int>(effect_names(model.curve).size());
  PopulationPrior prior;
  for (int k = 0; k < effects; ++k) {
    const std::size_t entry = k + 1 == effects ? 3 : k;
    prior.alpha_mean.at(k) = means[entry];
    prior.alpha_sd.at(k) = sds[entry];
    prior.omega.at(k) = {read_family(settings, "prior.omega"), omegas[entry],
                         settings.number("prior.omega_log_sd", positive)};
  }
  if (model.baseline == Baseline::first_value) {
    prior.omega.at(effects - 1) = {.scale = settings.number("prior.xi_scale", positive)};
  }
  prior.sigma = {read_family(settings, "prior.sigma"), 1,
                 settings.number("prior.sigma_log_sd", positive)};
  prior.proportional = {.scale = settings.number("prior.proportional_scale", positive)};
  return prior;
}

}  // namespace

CurveKind read_curve(const Settings& settings, std::string_view key) {
  std::string names;
  for (const std::string& name : curve_names()) {
    const CurveKind curve = curve_named(name);
    if (curve_name(curve) == settings.text(key)) return curve;
    names += (names.empty() ? "" : ", ") + curve_name(curve);
  }
  settings.refuse(key, "give one of " + names);
}

ModelOptions read_model_options(const Settings& settings, CurveKind curve) {
  ModelOptions options{
      .curve = curve,
      .error = settings.choice<std::optional<ErrorModel>>("curve.error",
                                                          {{"auto", {}},
                                                           {"additive", ErrorModel::additive},
                                                           {"combined", ErrorModel::combined},
                                                           {"lognormal", ErrorModel::lognormal}}),
      .wide_ratio = settings.number("curve.wide_ratio", {1}),
      .scale = settings.number_or_auto("curve.scale", positive),
      .baseline_window = settings.number("curve.baseline_window", not_negative),
      .censoring = settings.choice<Censoring>(
          "curve.censoring", {{"left", Censoring::left}, {"exact", Censoring::exact}}),
      .min_positive = settings.integer("curve.min_positive"),
      .baseline = settings.choice<Baseline>(
          "curve.baseline", {{"pooled", Baseline::pooled}, {"first-value", Baseline::first_value}}),
      .sigma_scale = settings.number_or_auto("prior.sigma_scale", positive),
      .sigma_unit = settings.text("prior.sigma_unit"),
      .preset_sigma_scale = !settings.given("prior.sigma_scale"),
      .horseshoe = {settings.number_or_auto("horseshoe.expected", positive),
                    settings.number("horseshoe.slab_shape", positive),
                    settings.number("horseshoe.slab_scale", positive),
                    settings.flag("horseshoe.times_sigma")}};
  options.prior = read_population_prior(settings, options);
  return options;
}

}  // namespace nadir
