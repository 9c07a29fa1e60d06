#include "host/io/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/io/netcdf.hpp"

namespace nadir {
namespace {

constexpr const char* model_format = "nadir curve model";
constexpr int model_format_version = 1;

void write_population(NetcdfWriter& file, const SavedModel& model) {
  const PopulationDraws& population = model.population;
  file.dimension("population/draw", population.count);
  if (model.encoding) {
    std::vector<std::string> names;
    for (const Encoding::Column& column : model.encoding->columns()) names.push_back(column.name);
    file.dimension("population/covariate", names);
    file.attribute("/", "encoding", model.encoding->to_json());
  }
  const std::vector<std::string> effects = effect_names(model.curve);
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

}  // namespace

void write_model_file(const std::filesystem::path& path, const SavedModel& model) {
  const Monitoring& monitoring = model.monitoring;
  NetcdfWriter file(path, model_format, model_format_version);
  file.attribute("/", "curve", curve_name(model.curve));
  file.attribute("/", "error", error_name(model.error));
  file.attribute("/", "baseline", model.baseline == Baseline::pooled ? "pooled" : "first-value");
  file.attribute("/", "censoring", model.censoring == Censoring::left ? "left" : "exact");
  file.attribute("/", "baseline_window", model.baseline_window);
  file.attribute("/", "marker", model.marker);
  file.attribute("/", "unit", model.unit);
  file.attribute("/", "days_per_time", model.days_per_time);
  file.attribute("/", "progression", model.rule_settings);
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
  model.curve = curve_named(file.text_attribute("/", "curve"));
  model.error = saved_error(file, path);
  model.baseline =
      file.text_attribute("/", "baseline") == "pooled" ? Baseline::pooled : Baseline::first_value;
  const std::string censoring = file.text_attribute("/", "censoring");
  if (censoring != "left" && censoring != "exact") refuse_model(path, "censoring");
  model.censoring = censoring == "left" ? Censoring::left : Censoring::exact;
  model.baseline_window = file.number_attribute("/", "baseline_window");
  if (!(model.baseline_window >= 0)) refuse_model(path, "baseline_window");
  model.marker = file.text_attribute("/", "marker");
  model.unit = file.text_attribute("/", "unit");
  model.days_per_time = file.number_attribute("/", "days_per_time");
  model.rule_settings = file.text_attribute("/", "progression");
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
