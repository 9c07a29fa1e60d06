#include "host/io/spec_json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace nadir {

// clang-format off
NLOHMANN_JSON_SERIALIZE_ENUM(Prior::Family, {{Prior::Family::normal, "normal"}, {Prior::Family::half_normal, "half-normal"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Baseline, {{Baseline::pooled, "pooled"}, {Baseline::first_value, "first-value"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Tails, {{Tails::normal, "normal"}, {Tails::student, "student"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ErrorScale, {{ErrorScale::additive, "additive"}, {ErrorScale::proportional, "proportional"},
                                          {ErrorScale::combined, "combined"}, {ErrorScale::lognormal, "lognormal"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prior, family, centre, sd)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ErrorFamily, scale, tails, zero_limit, false_zeros)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ErrorSpec, family, sigma, b, false_zeros, unseen_zero_limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HorseshoePrior, slab_shape, slab_scale, times_sigma, sigma_unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PopulationSpec, baseline, scale, horseshoe)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HazardSpec, event, baseline, links)
// clang-format on

std::string spec_to_json(const ModelSpec& spec) {
  const PopulationSpec& population = spec.population;
  nlohmann::json json{
      {"curve", spec.curve.name}, {"error", spec.error}, {"population", population}};
  for (int k = 0; k < spec.curve.size(); ++k) {
    json["population"]["effects"][spec.curve.effects[k].name] = {
        {"alpha", population.alpha.at(k)},
        {"omega", population.omega.at(k)},
        {"covariates", std::ranges::count(population.regressed, k) > 0}};
  }
  if (population.horseshoe.expected)
    json["population"]["horseshoe"]["expected"] = *population.horseshoe.expected;
  if (spec.hazard) json["hazard"] = *spec.hazard;
  return json.dump();
}

std::optional<ModelSpec> spec_from_json(const std::string& text) try {
  const auto json = nlohmann::json::parse(text);
  const auto& population = json.at("population");
  ModelSpec spec{curve_named(json.at("curve").get<std::string>()), json.at("error"), population};
  for (int k = 0; k < spec.curve.size(); ++k) {
    const auto& effect = population.at("effects").at(spec.curve.effects[k].name);
    spec.population.alpha.at(k) = effect.at("alpha");
    spec.population.omega.at(k) = effect.at("omega");
    if (effect.at("covariates")) spec.population.regressed.push_back(k);
  }
  if (population.at("horseshoe").contains("expected"))
    spec.population.horseshoe.expected = population.at("horseshoe").at("expected");
  if (json.contains("hazard")) spec.hazard = json.at("hazard");
  const auto spread = [](const SharedParameter& parameter) { return parameter.prior.sd > 0; };
  if (!(spec.error.family.zero_limit >= 0 && spec.error.unseen_zero_limit >= 0 &&
        spec.population.scale > 0 && std::ranges::all_of(shared_parameters(spec), spread))) {
    return std::nullopt;
  }
  // An unknown name is read as the first of its kind, and then does not come back.
  if (nlohmann::json::parse(spec_to_json(spec)) != json) return std::nullopt;
  return spec;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace nadir
