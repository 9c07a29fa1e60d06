#include "host/io/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/core/errors.hpp"
#include "host/io/netcdf.hpp"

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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Correction, weight, patients, events, cycle, cycles, level_offset, centres, scales, coefficients)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HazardSpec, event, baseline, links)
NLOHMANN_JSON_SERIALIZE_ENUM(ProgressionRule::Kind, {{ProgressionRule::Kind::rise, "rise"}, {ProgressionRule::Kind::loss_of_response, "loss-of-response"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ProgressionRule::Dating, {{ProgressionRule::Dating::first, "first"}, {ProgressionRule::Dating::last, "confirmation"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ProgressionRule::Nadir, {{ProgressionRule::Nadir::lowest, "lowest"}, {ProgressionRule::Nadir::confirmed, "confirmed"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ProgressionRule::BelowLimit, {{ProgressionRule::BelowLimit::zero, "zero"}, {ProgressionRule::BelowLimit::limit, "limit"},
                                                           {ProgressionRule::BelowLimit::present, "present"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ProgressionRule::Records, {{ProgressionRule::Records::from_baseline, "from-baseline"}, {ProgressionRule::Records::as_fitted, "as-fitted"}})
// JSON has no infinity, so `large_nadir` is written apart, and only where there is one.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgressionRule, kind, rise, ratio, large_rise, level, high_values, dating, confirm_after, flare_until,
                                   rise_exceeded, reappearance, nadir, below_limit, records)
// clang-format on

namespace {

constexpr const char* model_format = "nadir curve model";
constexpr int model_format_version = 2;

[[noreturn]] void refuse_model(const std::filesystem::path& path, std::string_view part) {
  throw InputError(
      fmt::format("{}: '{}' is not usable; fit the model again.", path.string(), part));
}

/// "alpha_rho_s", "sigma", ...; xi is the omega of m0.
std::string saved_name(const ModelSpec& spec, const SharedParameter& parameter, int place) {
  if (place >= spec.index().noise(0)) return parameter.variable;
  return fmt::format("{}_{}", place < spec.curve.size() ? "alpha" : "omega",
                     spec.curve.effects[place % spec.curve.size()].name);
}

void write_population(NetcdfWriter& file, const SavedModel& model) {
  const ModelSpec& spec = model.spec;
  file.dimension("population/draw", model.population.size());
  for (int d = 0; const SharedParameter& parameter : shared_parameters(spec)) {
    std::vector<float> values;
    for (const Population& draw : model.population)
      values.push_back(static_cast<float>(natural_scale(parameter.transform, draw.shared.at(d))));
    file.write("population/" + saved_name(spec, parameter, d++), {"draw"}, values);
  }
  if (!model.encoding) return;
  std::vector<std::string> names;
  for (const Encoding::Column& column : model.encoding->columns()) names.push_back(column.name);
  file.dimension("population/covariate", names);
  file.attribute("/", "encoding", model.encoding->to_json());
  for (std::size_t j = 0; const int k : spec.population.regressed) {
    std::vector<float> values;
    for (const std::size_t end = j + names.size(); j < end; ++j) {
      for (const Population& draw : model.population)
        values.push_back(static_cast<float>(draw.beta[j]));
    }
    file.write(fmt::format("population/beta_{}", spec.curve.effects[k].name), {"covariate", "draw"},
               values);
  }
}

std::vector<Population> read_saved_population(const NetcdfReader& file,
                                              const std::filesystem::path& path,
                                              const SavedModel& model) {
  const ModelSpec& spec = model.spec;
  std::vector<Population> draws(file.floats("population/omega_m0").size());
  const auto read = [&](const std::string& name, std::size_t rows, Transform transform,
                        const auto& keep) {
    const std::vector<float> values = file.floats("population/" + name);
    if (values.empty() || values.size() != rows * draws.size()) refuse_model(path, name);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double x = normal_scale<double>(transform, values[i]);
      if (!std::isfinite(x) || (transform != Transform::identity && values[i] < 0))
        refuse_model(path, name);
      keep(draws[i % draws.size()], x);
    }
  };
  for (int d = 0; const SharedParameter& parameter : shared_parameters(spec)) {
    read(saved_name(spec, parameter, d), 1, parameter.transform,
         [&](Population& draw, double x) { draw.shared.at(d) = x; });
    ++d;
  }
  if (!model.encoding) return draws;
  for (const int k : spec.population.regressed) {
    read(fmt::format("beta_{}", spec.curve.effects[k].name), model.encoding->columns().size(),
         Transform::identity, [](Population& draw, double x) { draw.beta.push_back(x); });
  }
  return draws;
}

Correction read_correction(const NetcdfReader& file, const std::filesystem::path& path) try {
  Correction correction = nlohmann::json::parse(file.text_attribute("/", "correction"));
  if (!correction.sound()) refuse_model(path, "correction");
  return correction;
} catch (const nlohmann::json::exception&) {
  refuse_model(path, "correction");
}

Monitoring read_monitoring(const NetcdfReader& file, const std::filesystem::path& path) {
  Monitoring monitoring;
  monitoring.detection_limit = file.number_attribute("/", "detection_limit");
  if (file.contains("monitoring")) monitoring.gaps = file.doubles("monitoring/gap");
  const auto& gaps = monitoring.gaps;
  if (!std::ranges::all_of(gaps, [](double gap) { return gap > 0; }) ||
      !std::ranges::is_sorted(gaps)) {
    refuse_model(path, "gap");
  }
  return monitoring;
}

/// Version 1 named a curve, a scale of normal error and a baseline, and held no prior.
ModelSpec read_first_spec(const NetcdfReader& file, const std::filesystem::path& path) {
  ModelSpec spec{curve_named(file.text_attribute("/", "curve"))};
  const auto* error = std::ranges::find(error_scale_names, file.text_attribute("/", "error"));
  if (error == error_scale_names.end()) refuse_model(path, "error");
  spec.error.family.scale = static_cast<ErrorScale>(error - error_scale_names.begin());
  if (file.text_attribute("/", "baseline") != "pooled")
    spec.population.baseline = Baseline::first_value;
  for (int k = 1; k + 1 < spec.curve.size(); ++k) spec.population.regressed.push_back(k);
  return spec;
}

}  // namespace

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

std::string rule_to_json(const ProgressionRule& rule) {
  nlohmann::json json = rule;
  if (std::isfinite(rule.large_nadir)) json["large_nadir"] = rule.large_nadir;
  return json.dump();
}

std::optional<ProgressionRule> rule_from_json(const std::string& text) try {
  const auto json = nlohmann::json::parse(text);
  ProgressionRule rule = json;
  rule.large_nadir = json.value("large_nadir", rule.large_nadir);
  if (nlohmann::json::parse(rule_to_json(rule)) != json) return std::nullopt;
  return rule;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

void write_model_file(const std::filesystem::path& path, const SavedModel& model) {
  const Monitoring& monitoring = model.monitoring;
  NetcdfWriter file(path, model_format, model_format_version);
  file.attribute("/", "model", spec_to_json(model.spec));
  // For people and other programs; `model` holds these too.
  file.attribute("/", "curve", model.spec.curve.name);
  file.attribute("/", "error", std::string(name_of(model.spec.error.family.scale)));
  file.attribute("/", "baseline",
                 model.spec.population.baseline == Baseline::pooled ? "pooled" : "first-value");
  file.attribute("/", "censoring", model.censoring == Censoring::left ? "left" : "exact");
  file.attribute("/", "baseline_window", model.baseline_window);
  file.attribute("/", "marker", model.marker);
  file.attribute("/", "unit", model.unit);
  file.attribute("/", "days_per_time", model.days_per_time);
  file.attribute("/", "progression", model.rule_settings);
  file.attribute("/", "progression_rule", model.rule ? rule_to_json(*model.rule) : "");
  if (model.correction) file.attribute("/", "correction", nlohmann::json(*model.correction).dump());
  file.attribute("/", "patients", static_cast<double>(model.patients));
  file.attribute("/", "converged", model.converged ? "true" : "false");
  file.attribute("/", "detection_limit", monitoring.detection_limit);
  write_population(file, model);
  if (!monitoring.gaps.empty()) {
    file.dimension("monitoring/rank", monitoring.gaps.size());
    file.write("monitoring/gap", {"rank"}, monitoring.gaps);
    file.attribute("monitoring/gap", "units", "day");
  }
  file.close();
}

SavedModel read_model_file(const std::filesystem::path& path) {
  const NetcdfReader file(path, model_format, model_format_version);
  SavedModel model;
  model.first_format = file.number_attribute("/", "format_version") == 1;
  const auto spec = model.first_format ? read_first_spec(file, path)
                                       : spec_from_json(file.text_attribute("/", "model"));
  if (!spec) refuse_model(path, "model");
  model.spec = *spec;
  const std::string censoring = file.text_attribute("/", "censoring");
  if (censoring != "left" && censoring != "exact") refuse_model(path, "censoring");
  model.censoring = censoring == "left" ? Censoring::left : Censoring::exact;
  model.baseline_window = file.number_attribute("/", "baseline_window");
  if (!(model.baseline_window >= 0)) refuse_model(path, "baseline_window");
  model.marker = file.text_attribute("/", "marker");
  model.unit = file.text_attribute("/", "unit");
  model.days_per_time = file.number_attribute("/", "days_per_time");
  model.rule_settings = file.text_attribute("/", "progression");
  if (!file.has_attribute("/", "progression_rule")) {
    for (const auto& [key, text] : first_rule_settings)
      model.rule_settings += std::string(key) + "=" + text + "\n";
  } else if (const std::string rule = file.text_attribute("/", "progression_rule"); !rule.empty()) {
    model.rule = rule_from_json(rule);
    if (!model.rule) refuse_model(path, "progression_rule");
  }
  if (file.has_attribute("/", "correction")) model.correction = read_correction(file, path);
  model.patients = static_cast<std::size_t>(file.number_attribute("/", "patients"));
  model.converged = file.text_attribute("/", "converged") == "true";
  if (file.contains("population/covariate")) {
    model.encoding = Encoding::from_json(file.text_attribute("/", "encoding"));
  }
  model.population = read_saved_population(file, path, model);
  model.monitoring = read_monitoring(file, path);
  return model;
}

}  // namespace nadir
