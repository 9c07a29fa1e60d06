#include "host/models/saved_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/diagnostics/pooled_draws.hpp"
#include "host/io/netcdf.hpp"
#include "host/options/settings.hpp"

namespace nadir {
namespace {

constexpr const char* model_format = "nadir curve model";
constexpr int model_format_version = 1;
constexpr std::size_t most_saved_draws = 4096;

/// [column][draw], for `count` columns.
std::vector<float> thinned_columns(const DrawStore& store, std::size_t first, std::size_t count) {
  std::vector<float> values;
  for (std::size_t column = first; column < first + count; ++column) {
    const std::vector<double> some = spaced_draws(store, column, most_saved_draws);
    values.insert(values.end(), some.begin(), some.end());
  }
  return values;
}

void write_population(NetcdfWriter& file, CurveKind curve, const PopulationDraws& population,
                      const Encoding& encoding) {
  file.dimension("population/draw", population.count);
  if (population.covariates > 0) {
    std::vector<std::string> names;
    for (const Encoding::Column& column : encoding.columns()) names.push_back(column.name);
    file.dimension("population/covariate", names);
    file.attribute("/", "encoding", encoding.to_json());
  }
  const std::vector<std::string> effects = effect_names(curve);
  for (std::size_t k = 0; k < effects.size(); ++k) {
    file.write("population/alpha_" + effects[k], {"draw"}, population.alpha[k]);
    file.write("population/omega_" + effects[k], {"draw"}, population.omega[k]);
    if (population.beta[k].empty()) continue;
    file.write("population/beta_" + effects[k], {"covariate", "draw"}, population.beta[k]);
  }
  file.write("population/sigma", {"draw"}, population.sigma);
  if (!population.proportional.empty()) {
    file.write("population/b", {"draw"}, population.proportional);
  }
}

[[noreturn]] void refuse_model(const std::filesystem::path& path, std::string_view part) {
  throw InputError(
      fmt::format("{}: '{}' is not usable; fit the model again.", path.string(), part));
}

PopulationDraws read_saved_population(const NetcdfReader& file, const std::filesystem::path& path,
                                      const SavedModel& model) {
  PopulationDraws population;
  population.count = file.floats("population/sigma").size();
  population.covariates = model.encoding ? model.encoding->columns().size() : 0;
  const auto draws = [&](const std::string& name, std::size_t rows, float least) {
    std::vector<float> values = file.floats("population/" + name);
    const auto usable = [&](float x) { return std::isfinite(x) && x > least; };
    if (values.empty() || values.size() != rows * population.count ||
        !std::all_of(values.begin(), values.end(), usable)) {
      refuse_model(path, name);
    }
    return values;
  };
  const std::vector<std::string> effects = effect_names(model.curve);
  for (std::size_t k = 0; k < effects.size(); ++k) {
    population.alpha[k] = draws("alpha_" + effects[k], 1, -INFINITY);
    population.omega[k] = draws("omega_" + effects[k], 1, 0);
  }
  if (population.covariates > 0) {
    for (const int k : regressed_effects(model.curve)) {
      population.beta[k] = draws("beta_" + effects[k], population.covariates, -INFINITY);
    }
  }
  population.sigma = draws("sigma", 1, 0);
  if (model.error == ErrorModel::combined) population.proportional = draws("b", 1, 0);
  return population;
}

Monitoring read_monitoring(const NetcdfReader& file, const std::filesystem::path& path) {
  Monitoring monitoring;
  monitoring.detection_limit = file.number_attribute("/", "detection_limit");
  if (file.contains("monitoring")) monitoring.gaps = file.doubles("monitoring/gap");
  const auto& gaps = monitoring.gaps;
  if (!std::all_of(gaps.begin(), gaps.end(), [](double gap) { return gap > 0; }) ||
      !std::is_sorted(gaps.begin(), gaps.end())) {
    refuse_model(path, "gap");
  }
  return monitoring;
}

ErrorModel saved_error(const NetcdfReader& file, const std::filesystem::path& path) {
  for (const auto error : {ErrorModel::additive, ErrorModel::combined, ErrorModel::lognormal}) {
    if (error_name(error) == file.text_attribute("/", "error")) return error;
  }
  refuse_model(path, "error");
}

/// A line KEY=VALUE for each.
std::string given_rule_settings(const Settings& settings) {
  std::string lines;
  for (const auto& [key, value] : settings.values()) {
    if (key.starts_with("progression.") && key != "progression.events" && settings.given(key))
      lines += fmt::format("{}={}\n", key, settings.text(key));
  }
  return lines;
}

std::vector<Settings::Change> saved_rule_settings(const NetcdfReader& file) {
  const std::string lines = file.text_attribute("/", "progression");
  std::vector<Settings::Change> changes;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.starts_with("progression.")) continue;
    const std::string key(line.substr(0, line.find('=')));
    changes.push_back({key, std::string(line.substr(line.find('=') + 1)), "the fit's " + key});
  }
  return changes;
}

}  // namespace

PopulationDraws population_draws(const CurveModel& model, const DrawStore& store) {
  const DrawLayout& layout = store.layout();
  const auto draws = [&](const std::string& name, std::size_t element = 0) {
    return thinned_columns(store, layout.column(name) + element, 1);
  };
  PopulationDraws population;
  population.sigma = draws("sigma");
  population.count = population.sigma.size();
  if (model.error == ErrorModel::combined) population.proportional = draws("b");
  const std::vector<std::string> effects = effect_names(model.curve);
  for (std::size_t k = 0; k < effects.size(); ++k) {
    const bool anchored = k + 1 == effects.size() && model.baseline == Baseline::first_value;
    population.alpha[k] = anchored ? std::vector<float>(population.count) : draws("alpha", k);
    population.omega[k] = anchored ? draws("xi") : draws("omega", k);
    for (const Variable& variable : layout.variables) {
      if (variable.name != "beta_" + effects[k]) continue;
      population.covariates = variable.size();
      population.beta[k] = thinned_columns(store, layout.column(variable.name), variable.size());
    }
  }
  return population;
}

double lab_landmark(const Settings& settings) {
  return settings.number_or_auto("relapse.lab_landmark", not_negative).value_or(INFINITY) *
         settings.number("relapse.cycle", positive);
}

void write_model_file(const std::filesystem::path& path, const CurveModel& model,
                      const Cohort& cohort, const Encoding& encoding, const FitResult& fit,
                      const Settings& settings) {
  std::vector<const Patient*> patients;
  for (const Patient& patient : cohort.patients) patients.push_back(&patient);
  const Monitoring monitoring = learn_monitoring(patients);

  NetcdfWriter file(path, model_format, model_format_version);
  file.attribute("/", "curve", curve_name(model.curve));
  file.attribute("/", "error", error_name(model.error));
  file.attribute("/", "baseline", model.baseline == Baseline::pooled ? "pooled" : "first-value");
  file.attribute("/", "censoring", settings.text("curve.censoring"));
  file.attribute("/", "baseline_window", settings.number("curve.baseline_window"));
  file.attribute("/", "marker", cohort.marker);
  file.attribute("/", "unit", cohort.unit);
  file.attribute("/", "days_per_time", cohort.days_per_time);
  file.attribute("/", "progression", given_rule_settings(settings));
  file.attribute("/", "patients", static_cast<double>(patients.size()));
  file.attribute("/", "converged", fit.verdict.converged ? "true" : "false");
  file.attribute("/", "detection_limit", monitoring.detection_limit);
  write_population(file, model.curve, population_draws(model, *fit.draws), encoding);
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
  model.curve = curve_named(file.text_attribute("/", "curve"));
  model.error = saved_error(file, path);
  model.baseline =
      file.text_attribute("/", "baseline") == "pooled" ? Baseline::pooled : Baseline::first_value;
  model.censoring = file.text_attribute("/", "censoring");
  model.baseline_window = file.number_attribute("/", "baseline_window");
  model.marker = file.text_attribute("/", "marker");
  model.unit = file.text_attribute("/", "unit");
  model.days_per_time = file.number_attribute("/", "days_per_time");
  model.rule = saved_rule_settings(file);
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
