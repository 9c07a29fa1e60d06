#include "host/options/monitoring_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/data/units.hpp"
#include "host/options/common_options.hpp"

namespace nadir::monitoring {
namespace {

std::size_t multiple_setting(const Settings& settings, std::string_view key, std::size_t unit,
                             double max) {
  const std::size_t count = settings.count(key, {1, max});
  if (count % unit != 0) settings.refuse(key, fmt::format("give a multiple of {}", unit));
  return count;
}

template <class Option>
std::vector<Option> listed_options(const Settings& settings, std::string_view key,
                                   const std::array<std::string_view, 3>& names) {
  const auto remedy = fmt::format("list any of {}, {} and {}", names[0], names[1], names[2]);
  std::vector<Option> options;
  for (const std::string& text : settings.texts(key)) {
    const auto* found = std::ranges::find(names, text);
    if (found == names.end()) settings.refuse(key, remedy);
    const auto option = static_cast<Option>(found - names.begin());
    if (std::ranges::count(options, option) == 0) options.push_back(option);
  }
  if (options.empty()) settings.refuse(key, remedy);
  return options;
}

std::vector<Model> listed_models(const Settings& settings) {
  auto models = listed_options<Model>(settings, "forecast.models", model_names);
  std::erase(models, Model::last_value);
  models.push_back(Model::last_value);
  return models;
}

ImputationOptions imputation_options(const Settings& settings) {
  return {.imputations = settings.count("impute.imputations", {1, 1000}),
          .sweeps = settings.count("impute.sweeps", {1, 1000}),
          .neighbours = settings.count("impute.neighbours", {1, 8}),
          .method = settings.choice<Method>(
              "impute.method", {{"normal", Method::normal}, {"pmm", Method::matching}}),
          .donors = settings.count("impute.donors", {1, 1000}),
          .draw_coefficients = settings.flag("impute.draw_coefficients"),
          .rows_per_term = settings.number("impute.rows_per_term", {1, 1e6}),
          .edges = settings.choice<Edges>("impute.edges",
                                          {{"nearest", Edges::nearest}, {"mean", Edges::mean}})};
}

FeatureOptions feature_options(const Settings& settings) {
  return {.visit_inputs = settings.flag("forecast.visit_inputs"),
          .covariates = settings.texts("forecast.covariates"),
          .adherence_window = settings.number("adherence.window", {1, 1e5}),
          .adherence_until = settings.choice<AdherenceUntil>(
              "adherence.until",
              {{"forecast", AdherenceUntil::forecast}, {"follow-up", AdherenceUntil::follow_up}})};
}

StopOptions stop_options(const Settings& settings, std::string_view steps,
                         std::string_view patience) {
  return {settings.integer(steps), settings.integer(patience, {1}),
          settings.number("forecast.min_gain", unit_interval)};
}

TreeOptions tree_options(const Settings& settings) {
  return {.depth = settings.integer("xgboost.depth", {1, 16}),
          .learning_rate = settings.number("xgboost.learning_rate", {positive.min, 1}),
          .min_leaf = settings.number("xgboost.min_leaf", {0, 1e9}),
          .bins = settings.integer("xgboost.bins", {2, 65536}),
          .stop = stop_options(settings, "xgboost.rounds", "xgboost.patience")};
}

NetworkOptions network_options(const Settings& settings) {
  return {.hidden = multiple_setting(settings, "rnn.hidden", NetworkShape::unit_multiple, 512),
          .learning_rate = settings.number("rnn.learning_rate", {positive.min, 1}),
          .batch = multiple_setting(settings, "rnn.batch", GruView::rows, 65536),
          .stop = stop_options(settings, "rnn.epochs", "rnn.patience")};
}

RecordOptions record_options(const Settings& settings) {
  return {.format_column = settings.text("monitoring.format_column"),
          .dispensing_time_column = settings.text("adherence.time_column"),
          .supply_column = settings.text("adherence.supply_column"),
          .follow_up_end = settings.number_or_auto("adherence.follow_up", {1, 1e5})};
}

double read_threshold(const Settings& settings, Scale scale) {
  return settings.number("monitoring.threshold", scale == Scale::log10 ? positive : Bounds{});
}

double read_level(const Settings& settings) {
  return settings.number("monitoring.level", {0.5, 0.999});
}

}  // namespace

Options read_options(const Settings& settings) {
  const auto scale = settings.choice<Scale>("monitoring.scale",
                                            {{"log10", Scale::log10}, {"linear", Scale::linear}});
  return {
      .seed = settings.seed(),
      .step = settings.number_or_auto("monitoring.step", {1e-3, 1e5}),
      .records = record_options(settings),
      .covariates = read_covariate_options(settings),
      .scale = scale,
      .detection_limit = settings.number("input.detection_limit", not_negative),
      .threshold = read_threshold(settings, scale),
      .threshold_format = settings.text("monitoring.threshold_format"),
      .level = read_level(settings),
      .masked_share = settings.number("impute.masked_share", {0, 0.5}),
      .imputation = imputation_options(settings),
      .models = listed_models(settings),
      .input_sets = listed_options<InputSet>(settings, "forecast.inputs", input_set_names),
      .inputs = feature_options(settings),
      .order = settings.choice<Order>("forecast.order", {{"split-first", Order::split_first},
                                                         {"impute-first", Order::impute_first}}),
      .origins = settings.choice<Cells>("forecast.origins",
                                        {{"visits", Cells::observed}, {"all", Cells::all}}),
      .targets = settings.choice<Cells>("forecast.targets",
                                        {{"observed", Cells::observed}, {"all", Cells::all}}),
      .undetected = settings.choice<Undetected>(
          "forecast.undetected",
          {{"apart", Undetected::apart}, {"together", Undetected::together}}),
      .folds = settings.count("forecast.folds", {1, 1000}),
      .test_share = settings.number("forecast.test_share", {0.01, 0.9}),
      .validation_groups = settings.count("forecast.validation_groups", {2, 100}),
      .ridge = settings.number("forecast.ridge", {1e-6, 1e12}),
      .trees = tree_options(settings),
      .network = network_options(settings),
      .compare = settings.flag("forecast.compare")};
}

PredictOptions read_predict_options(const Settings& settings, Scale scale) {
  PredictOptions options{.records = record_options(settings)};
  if (settings.given("monitoring.threshold")) options.threshold = read_threshold(settings, scale);
  if (settings.given("monitoring.threshold_format")) {
    options.threshold_format = settings.text("monitoring.threshold_format");
  }
  if (settings.given("monitoring.level")) options.level = read_level(settings);
  return options;
}

CmlScenario read_cml_scenario(const Settings& settings) {
  CmlScenario scenario{
      .seed = settings.seed(),
      .size = settings.count("simulate.cml.size", {1, 1e6}),
      .follow_up = settings.number("simulate.cml.years", {0.1, 50}) * days_per_year,
      .visit_gap = settings.number("simulate.cml.visit_gap", {1, 3650}),
      .visit_sd = settings.number("simulate.cml.visit_sd", {0, 365}),
      .missed = settings.number("simulate.cml.missed", unit_interval),
      .noise = settings.number("simulate.cml.noise", {0, 5}),
      .limits = settings.numbers("simulate.cml.limits", positive),
      .lapse = settings.number("simulate.cml.lapse", unit_interval),
      .lapse_days = settings.number("simulate.cml.lapse_days", {0, 3650}),
      .regrowth = settings.number("simulate.cml.regrowth", {0, 1}),
      .resistant = settings.number("simulate.cml.resistant", unit_interval)};
  if (scenario.limits.empty()) settings.refuse("simulate.cml.limits", "give at least one limit");
  return scenario;
}

}  // namespace nadir::monitoring
