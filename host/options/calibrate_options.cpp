// The [calibrate] settings.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "host/core/errors.hpp"
#include "host/options/common_options.hpp"
#include "host/options/curve_options.hpp"
#include "host/options/ou_options.hpp"

namespace nadir {
namespace {

constexpr double most_calibration_fits = 1e6;
constexpr double largest_cohort_size = 100'000;
constexpr double most_planned_visits = 1000;

constexpr TrialDesign usual_curve_design{.size = 50, .visits = 24, .spacing_days = 28};
constexpr TrialDesign usual_ou_design{
    .size = 50, .visits = 8, .least_visits = 2, .spacing = Spacing::irregular, .spacing_days = 60};

/// Sorted, and each once.
std::vector<double> grid_values(const Settings& settings, const char* key, Bounds bounds) {
  std::vector<double> values = settings.numbers(key, bounds);
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::vector<std::size_t> grid_counts(const Settings& settings, const char* key, Bounds bounds) {
  std::vector<std::size_t> counts;
  for (const double value : grid_values(settings, key, bounds)) {
    if (value != std::floor(value)) settings.refuse(key, "give whole numbers");
    counts.push_back(static_cast<std::size_t>(value));
  }
  return counts;
}

DesignGrid read_design_grid(const Settings& settings, TrialDesign usual) {
  const std::string name = settings.text("calibrate.schedule");
  if (name != "auto") usual.spacing = name == "regular" ? Spacing::regular : Spacing::irregular;
  const auto days = settings.number_or_auto("calibrate.spacing", {positive.min, 36'525});
  if (days && schedule_file(settings)) {
    settings.refuse("calibrate.spacing", "leave it out, since the file gives the visit times");
  }
  usual.spacing_days = days.value_or(usual.spacing_days);
  usual.dropout = settings.number("calibrate.dropout", unit_interval);
  return {usual, grid_counts(settings, "calibrate.size", {1, largest_cohort_size}),
          grid_counts(settings, "calibrate.visits",
                      {static_cast<double>(usual.least_visits), most_planned_visits}),
          grid_values(settings, "calibrate.noise", positive)};
}

ModelOptions read_calibrated_model(const Settings& settings, const CurveSpec& curve) {
  if (settings.text("curve.baseline") == "first-value") {
    throw InputError(
        "The published prior on m0 is centred on each patient's first value, and a prior that "
        "depends on the data cannot be calibrated; add --set curve.baseline=pooled --set "
        "curve.min_positive=0 to calibrate the rest of that model.");
  }
  if (settings.text("curve.scale") == "auto") {
    settings.refuse("curve.scale", "give a number, since a prior must not depend on the data");
  }
  if (settings.integer("curve.min_positive") > 0) {
    settings.refuse("curve.min_positive",
                    "give 0, since the model does not know of patients left out for their values");
  }
  return read_model_options(settings, curve);
}

CurveCalibration read_curve_calibration(const Settings& settings, const Settings& fitted,
                                        const CurveSpec& curve) {
  CurveCalibration options{
      .simulated = read_calibrated_model(settings, curve),
      .fitted = read_calibrated_model(fitted, curve),
      .simulated_covariates = settings.count("calibrate.covariates", {0, 10'000}),
      .covariates = read_covariate_options(settings),
      .detection_limit = settings.number_or_auto("calibrate.detection_limit", not_negative)};
  const ErrorFamily error = options.simulated.error.plainest();
  const ErrorFamily fitted_error = options.fitted.error.plainest();
  if (fitted_error.scale != error.scale || fitted_error.false_zeros != error.false_zeros) {
    fitted.refuse("curve.error", "keep the simulated error model, whose parameters are ranked");
  }
  if (settings.flag("calibrate.stop_at_progression"))
    options.stop_at = read_rule_options(settings).stated;
  return options;
}

OuCalibration read_ou_calibration(const Settings& settings, const Settings& fitted, OuKind kind) {
  return {read_ou_model(settings, kind), read_ou_model(fitted, kind),
          numbers_exactly(settings, "simulate.ou.first", 2),
          settings.integer_or_auto("calibrate.groups", {1, settings.number("ou.max_groups")}),
          read_ou_cohort_options(settings)};
}

}  // namespace

Settings fitted_settings(Settings settings) {
  const std::string file = settings.text("calibrate.fit_config");
  if (file.empty()) return settings;
  for (const Settings::Change& change : Settings::read(file)) {
    if (change.key.starts_with("run.") || change.key.starts_with("calibrate.")) {
      throw InputError(change.origin + " does not change a fit; move it to --config.");
    }
    settings.set(change);
  }
  return settings;
}

Settings with_calibration_priors(Settings settings, const CurveSpec& curve) {
  const std::string prefix = "calibrate.instead.";
  const Settings given = settings;
  for (const auto& [key, value] : given.values()) {
    if (!key.starts_with(prefix) || given.given(key.substr(prefix.size()))) continue;
    std::string text = given.text(key);
    if (std::holds_alternative<std::vector<double>>(value)) {
      bool unnamed = false;
      const auto numbers = read_per_effect(given, key, {}, curve, [&](const Effect& effect) {
        unnamed = true;
        if (key.ends_with("alpha_mean")) return normal_scale(effect.transform, effect.centre);
        return key.ends_with("alpha_sd") ? 0.3 : 0.5;
      });
      if (unnamed) text = fmt::format("{}", fmt::join(numbers, ","));
    }
    settings.set({key.substr(prefix.size()), text, key});
  }
  return settings;
}

std::optional<std::string> schedule_file(const Settings& settings) {
  const std::string name = settings.text("calibrate.schedule");
  if (name != "auto" && name != "regular" && name != "irregular") {
    if (std::filesystem::exists(name)) return name;
    settings.refuse("calibrate.schedule", "give regular, irregular or a file that exists");
  }
  for (const char* key : {"patients.file", "covariates.use", "covariates.labs"}) {
    if (settings.text(key).empty()) continue;
    settings.refuse(key,
                    "add --schedule FILE with those patients' visits, or use "
                    "--simulated-covariates N or --groups N");
  }
  return std::nullopt;
}

CalibrationPlan read_calibration_plan(const Settings& settings, std::size_t designs) {
  return {settings.count("calibrate.simulations",
                         {1, std::floor(most_calibration_fits / static_cast<double>(designs))}),
          {settings.count("calibrate.draws", {9, 1023}),
           settings.count("calibrate.ranked_patients", not_negative),
           settings.count("calibrate.ranked_covariates", not_negative)},
          settings.number("calibrate.false_alarm", {1e-6, 0.5}),
          settings.number("calibrate.failed_share", unit_interval),
          settings.text("calibrate.fit_config")};
}

CalibrateOptions read_calibrate_options(const Settings& settings, const std::string& model) {
  const Settings fitted = fitted_settings(settings);
  const bool ou = std::ranges::count(ou_names(), model) > 0;
  CalibrateOptions options{
      .designs = read_design_grid(settings, ou ? usual_ou_design : usual_curve_design)};
  if (ou) {
    options.model = read_ou_calibration(settings, fitted, ou_kind_named(model));
  } else {
    options.model = read_curve_calibration(settings, fitted, curve_named(model));
  }
  options.plan = read_calibration_plan(settings, grid_designs(options.designs, nullptr).size());
  const SamplerSettings& sampler = options.sampler = read_sampler_settings(fitted);
  const std::size_t ranked = options.plan.ranking.draws;
  if (sampler.draws && static_cast<std::size_t>(*sampler.draws) * sampler.chains < ranked) {
    settings.refuse("sampler.draws",
                    fmt::format("the chains together need {} draws to rank among", ranked));
  }
  return options;
}

}  // namespace nadir
