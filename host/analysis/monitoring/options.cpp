#include "host/analysis/monitoring/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/analysis/monitoring/network.hpp"
#include "host/data/cells.hpp"
#include "host/options/settings.hpp"

namespace nadir::monitoring {
namespace {

constexpr std::array<std::string_view, 3> model_names{"xgboost", "rnn", "last-value"};
constexpr std::array<std::string_view, 3> input_set_names{"full", "skip-previous", "skip-latest"};

std::size_t count_setting(const Settings& settings, std::string_view key, Bounds bounds) {
  return static_cast<std::size_t>(settings.integer(key, bounds));
}

std::size_t multiple_setting(const Settings& settings, std::string_view key, std::size_t unit,
                             double max) {
  const std::size_t count = count_setting(settings, key, {1, max});
  if (count % unit != 0) settings.refuse(key, fmt::format("give a multiple of {}", unit));
  return count;
}

template <class Option>
std::vector<Option> listed_options(const Settings& settings, std::string_view key,
                                   const std::array<std::string_view, 3>& names) {
  const auto remedy = fmt::format("list any of {}, {} and {}", names[0], names[1], names[2]);
  std::vector<Option> options;
  for (const std::string& text : settings.texts(key)) {
    const auto* found = std::find(names.begin(), names.end(), text);
    if (found == names.end()) settings.refuse(key, remedy);
    const auto option = static_cast<Option>(found - names.begin());
    if (std::count(options.begin(), options.end(), option) == 0) options.push_back(option);
  }
  if (options.empty()) settings.refuse(key, remedy);
  return options;
}

std::vector<Model> model_options(const Settings& settings) {
  auto models = listed_options<Model>(settings, "forecast.models", model_names);
  std::erase(models, Model::last_value);
  models.push_back(Model::last_value);
  return models;
}

ImputationOptions imputation_options(const Settings& settings) {
  return {.imputations = count_setting(settings, "impute.imputations", {1, 1000}),
          .sweeps = count_setting(settings, "impute.sweeps", {1, 1000}),
          .neighbours = count_setting(settings, "impute.neighbours", {1, 8}),
          .method = settings.choice<Method>(
              "impute.method", {{"normal", Method::normal}, {"pmm", Method::matching}}),
          .donors = count_setting(settings, "impute.donors", {1, 1000}),
          .draw_coefficients = settings.flag("impute.draw_coefficients"),
          .rows_per_term = settings.number("impute.rows_per_term", {1, 1e6}),
          .edges = settings.choice<Edges>("impute.edges",
                                          {{"nearest", Edges::nearest}, {"mean", Edges::mean}})};
}

InputOptions input_options(const Settings& settings) {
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
  return {.hidden = multiple_setting(settings, "rnn.hidden", Network::unit_multiple, 512),
          .learning_rate = settings.number("rnn.learning_rate", {positive.min, 1}),
          .batch = multiple_setting(settings, "rnn.batch", Network::block_rows, 65536),
          .stop = stop_options(settings, "rnn.epochs", "rnn.patience")};
}

}  // namespace

std::string_view name_of(Model model) { return model_names.at(static_cast<std::size_t>(model)); }

std::string_view name_of(InputSet inputs) {
  return input_set_names.at(static_cast<std::size_t>(inputs));
}

std::string_view name_of(Order order) {
  return order == Order::split_first ? "split-first" : "impute-first";
}

bool InputOptions::shows(std::string_view covariate) const {
  return std::any_of(covariates.begin(), covariates.end(), [&](const std::string& name) {
    return name == "all" || same_word(name, covariate);
  });
}

Options::Options(const Settings& settings)
    : seed(settings.seed()),
      scale(settings.choice<Scale>("monitoring.scale",
                                   {{"log10", Scale::log10}, {"linear", Scale::linear}})),
      detection_limit(settings.number("input.detection_limit", not_negative)),
      threshold(
          settings.number("monitoring.threshold", scale == Scale::log10 ? positive : Bounds{})),
      threshold_format(settings.text("monitoring.threshold_format")),
      level(settings.number("monitoring.level", {0.5, 0.999})),
      masked_share(settings.number("impute.masked_share", {0, 0.5})),
      imputation(imputation_options(settings)),
      models(model_options(settings)),
      input_sets(listed_options<InputSet>(settings, "forecast.inputs", input_set_names)),
      inputs(input_options(settings)),
      order(settings.choice<Order>("forecast.order", {{"split-first", Order::split_first},
                                                      {"impute-first", Order::impute_first}})),
      origins(settings.choice<Cells>("forecast.origins",
                                     {{"visits", Cells::observed}, {"all", Cells::all}})),
      targets(settings.choice<Cells>("forecast.targets",
                                     {{"observed", Cells::observed}, {"all", Cells::all}})),
      undetected(settings.choice<Undetected>(
          "forecast.undetected",
          {{"apart", Undetected::apart}, {"together", Undetected::together}})),
      folds(count_setting(settings, "forecast.folds", {1, 1000})),
      test_share(settings.number("forecast.test_share", {0.01, 0.9})),
      validation_groups(count_setting(settings, "forecast.validation_groups", {2, 100})),
      ridge(settings.number("forecast.ridge", {1e-6, 1e12})),
      trees(tree_options(settings)),
      network(network_options(settings)) {}

Options Options::in_other_order() const {
  Options other = *this;
  const bool to_published = order == Order::split_first;
  other.order = to_published ? Order::impute_first : Order::split_first;
  other.origins = other.targets = to_published ? Cells::all : Cells::observed;
  other.inputs.adherence_until =
      to_published ? AdherenceUntil::follow_up : AdherenceUntil::forecast;
  return other;
}

}  // namespace nadir::monitoring
