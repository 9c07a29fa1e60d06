#include "host/models/model_spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"

namespace nadir {

std::vector<std::string> CurveSpec::effect_names() const {
  std::vector<std::string> names;
  for (const Effect& effect : effects) names.emplace_back(effect.name);
  return names;
}

std::string CurveSpec::transformed_name(int effect) const {
  constexpr std::array forms{"{}", "log({})", "log(-{})", "logit({})"};
  return fmt::format(fmt::runtime(forms.at(static_cast<std::size_t>(effects[effect].transform))),
                     effects[effect].name);
}

std::vector<std::string> curve_names() {
  std::vector<std::string> names;
  for (const CurveSpec& curve : built_in_curves()) names.push_back(curve.name);
  return names;
}

const CurveSpec& curve_named(std::string_view name) {
  for (const CurveSpec& curve : built_in_curves()) {
    if (curve.name == name) return curve;
  }
  throw InputError(fmt::format("'{}' is not a curve that this version knows.", name));
}

std::string describe_error(const ErrorFamily& family, std::string_view unit) {
  std::string text = fmt::format("{} error with {} tails", name_of(family.scale),
                                 family.tails == Tails::normal ? "normal" : "Student");
  if (family.zero_limit > 0) {
    text += fmt::format("{} zeros below {:.3g}{}{}", family.false_zeros ? "," : " and",
                        family.zero_limit, unit.empty() ? "" : " ", unit);
  }
  return family.false_zeros ? text + " and some false zeros" : text;
}

double HorseshoePrior::global_scale(std::size_t columns, std::size_t patients) const {
  const auto count = static_cast<double>(columns);
  const double relevant = expected.value_or(std::clamp(std::floor(count / 2), 1.0, 10.0));
  if (columns > 1 && relevant >= count) {
    throw InputError(fmt::format(
        "horseshoe.expected is {}; give fewer than the {} covariate columns.", relevant, columns));
  }
  return (columns > 1 ? relevant / (count - relevant) : 1) /
         std::sqrt(static_cast<double>(patients));
}

std::vector<SharedParameter> shared_parameters(const ModelSpec& model) {
  const int effects = model.curve.size();
  std::vector<SharedParameter> all;
  for (int k = 0; k < effects; ++k) {
    all.push_back({model.anchored(k) ? "" : "alpha", k, Transform::identity,
                   model.population.alpha.at(k), k + 1 == effects});
  }
  for (int k = 0; k < effects; ++k) {
    const bool xi = model.anchored(k);
    all.push_back({xi ? "xi" : "omega", xi ? -1 : k, Transform::log, model.population.omega.at(k)});
  }
  const ErrorFamily& family = model.error.family;
  if (family.has_sigma()) {
    all.push_back({.variable = "sigma",
                   .prior = model.error.sigma,
                   .in_unit = family.scale != ErrorScale::lognormal});
  }
  if (family.has_b()) all.push_back({.variable = "b", .prior = model.error.b});
  if (family.false_zeros)
    all.push_back({"false_zeros", -1, Transform::logit, model.error.false_zeros});
  return all;
}

}  // namespace nadir
