// The [evaluate] settings.
#include <algorithm>
#include <charconv>
#include <set>

#include "host/data/cells.hpp"
#include "host/options/common_options.hpp"
#include "host/options/curve_options.hpp"

namespace nadir {
namespace {

constexpr int last_landmark = 1000;

[[noreturn]] void refuse_landmarks(const Settings& settings) {
  settings.refuse("evaluate.landmarks",
                  "give whole cycles from 0 to 1000, as in 6 or 3,6,12 or 1:19 or 2:18:2");
}

/// FROM, FROM:TO or FROM:TO:STEP.
std::vector<int> landmark_range(const std::string& text, const Settings& settings) {
  std::vector<int> parts;
  for (const std::string_view part : split(text, ':')) {
    int number = 0;
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), number);
    if (error != std::errc() || end != part.data() + part.size() || number < 0 ||
        number > last_landmark) {
      refuse_landmarks(settings);
    }
    parts.push_back(number);
  }
  if (parts.size() == 1) parts.push_back(parts.front());
  if (parts.size() == 2) parts.push_back(1);
  if (parts.size() != 3 || parts[0] > parts[1] || parts[2] == 0) refuse_landmarks(settings);
  return parts;
}

std::vector<int> read_landmarks(const Settings& settings) {
  std::set<int> cycles;
  for (const std::string& text : settings.texts("evaluate.landmarks")) {
    const std::vector<int> range = landmark_range(text, settings);
    for (int cycle = range[0]; cycle <= range[1]; cycle += range[2]) cycles.insert(cycle);
  }
  if (cycles.empty()) refuse_landmarks(settings);
  return {cycles.begin(), cycles.end()};
}

std::vector<StudyModel> read_study_models(const Settings& settings) {
  const bool has_covariates = !read_covariate_options(settings).empty();
  const bool comparators = settings.flag("evaluate.comparators");
  std::set<StudyModel> models;
  for (const std::string& name : settings.texts("evaluate.models")) {
    const auto* found = std::ranges::find(study_model_names, name);
    if (found == study_model_names.end()) {
      settings.refuse(
          "evaluate.models",
          "give any of constant, linear, landmark, uncorrected, population, covariates");
    }
    models.insert(static_cast<StudyModel>(found - study_model_names.begin()));
  }
  if (models.contains(StudyModel::covariates) && !has_covariates) {
    settings.refuse("evaluate.models", "name the covariates too, with --patients and --covariates");
  }
  if (models.empty()) {
    models = {StudyModel::linear, StudyModel::population};
    if (has_covariates) models.insert(StudyModel::covariates);
    if (comparators) models.insert({StudyModel::constant, StudyModel::landmark});
  }
  std::vector<StudyModel> ordered;
  for (const StudyModel model : study_model_order) {
    if (models.contains(model)) ordered.push_back(model);
  }
  return ordered;
}

ScheduleOptions read_schedule_options(const Settings& settings) {
  const auto ascending = [&](std::string_view key, Bounds bounds) {
    const std::vector<double> given = settings.numbers(key, bounds);
    const std::set<double> distinct(given.begin(), given.end());
    return std::vector(distinct.begin(), distinct.end());
  };
  return {.risk_limits = ascending("evaluate.risk_limits", unit_interval),
          .fixed_cycles = ascending("evaluate.fixed_schedules", {positive.min, last_landmark}),
          .late_after = settings.number("evaluate.late_after", not_negative),
          .leeway = settings.number("evaluate.visit_leeway", unit_interval)};
}

}  // namespace

EvaluateOptions read_evaluate_options(const Settings& settings) {
  return {
      .replicates = settings.count("evaluate.replicates", {1, 100'000}),
      .landmarks = read_landmarks(settings),
      .models = read_study_models(settings),
      .model = read_model_options(settings, read_curve(settings, "evaluate.curve")),
      .covariates = read_covariate_options(settings),
      .sampler = read_sampler_settings(settings),
      .forecast = read_forecast_options(settings),
      .horizon_given = settings.given("relapse.horizon"),
      .linear_sd = settings.number_or_auto("relapse.linear_sd", positive),
      .max_mcse = settings.number("evaluate.max_mcse", {positive.min, 1}),
      .copies_until = settings.number("evaluate.copies_until", not_negative),
      .training_only = settings.flag("evaluate.training_only"),
      .keep_draws = settings.flag("evaluate.keep_draws"),
      .lost = settings.choice<LostPatients>(
          "evaluate.censoring",
          {{"weighted", LostPatients::weighted}, {"any-visit", LostPatients::any_visit}}),
      .further_events = settings.texts("progression.events"),
      .forecast_further_events = settings.choice<bool>("evaluate.further_events",
                                                       {{"forecast", true}, {"ignored", false}}),
      .threshold = static_cast<ThresholdRule>(
          settings.choice_index("evaluate.threshold", threshold_rule_names)),
      .fixed_threshold = settings.number("evaluate.fixed_threshold", unit_interval),
      .fixed_linear_threshold = settings.number("evaluate.fixed_linear_threshold", unit_interval),
      .sensitivity = settings.number("evaluate.sensitivity", {positive.min, 1}),
      .interval = settings.number("evaluate.interval", {positive.min, 1}),
      .percentiles_from = settings.count("evaluate.percentiles_from", {2, 1'000'000}),
      .calibration_tolerance = settings.number("evaluate.calibration_tolerance", unit_interval),
      .few_events = settings.number("evaluate.few_events", not_negative),
      .failed_share = settings.number("evaluate.failed_share", unit_interval),
      .schedule = read_schedule_options(settings)};
}

}  // namespace nadir
