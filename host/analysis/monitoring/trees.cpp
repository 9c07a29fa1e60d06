#include "host/analysis/monitoring/trees.hpp"

#include <fmt/core.h>
#include <xgboost/c_api.h>

#include <cmath>
#include <stdexcept>

namespace nadir::monitoring {
namespace {

using XgboostHandle = std::shared_ptr<void>;

void check_xgboost(int status) {
  if (status == 0) return;
  const std::string message = XGBGetLastError();
  throw std::runtime_error("XGBoost: " + message.substr(0, message.find('\n')));
}

std::vector<std::size_t> varying_columns(const Inputs& inputs) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < inputs.width(); ++column) {
    for (std::size_t index = column; index < inputs.values.size(); index += inputs.width()) {
      if (inputs.values[index] == inputs.values[column]) continue;
      columns.push_back(column);
      break;
    }
  }
  return columns;
}

/// The chosen columns of the rows that have a target at one horizon.
struct TreeRows {
  TreeRows(const Examples& examples, std::size_t horizon, const std::vector<std::size_t>& columns) {
    const auto& all = examples.targets[horizon];
    std::vector<float> values;
    values.reserve(all.size() * columns.size());
    for (std::size_t row = 0; row < all.size(); ++row) {
      if (std::isnan(all[row])) continue;
      for (const std::size_t column : columns) values.push_back(examples.inputs.row(row)[column]);
      targets.push_back(all[row]);
    }
    DMatrixHandle made = nullptr;
    check_xgboost(
        XGDMatrixCreateFromMat(values.data(), targets.size(), columns.size(), NAN, &made));
    matrix = {made, XGDMatrixFree};
    check_xgboost(XGDMatrixSetFloatInfo(made, "label", targets.data(), targets.size()));
  }

  std::vector<float> targets;
  XgboostHandle matrix;
};

XgboostHandle new_booster(const std::vector<DMatrixHandle>& cached) {
  BoosterHandle booster = nullptr;
  check_xgboost(XGBoosterCreate(cached.data(), cached.size(), &booster));
  XgboostHandle owned(booster, XGBoosterFree);
  check_xgboost(XGBoosterSetParam(booster, "nthread", "1"));
  return owned;
}

void set_parameters(BoosterHandle booster, const TreeOptions& options) {
  const auto set = [&](const char* name, const auto& value) {
    check_xgboost(XGBoosterSetParam(booster, name, fmt::format("{}", value).c_str()));
  };
  set("tree_method", "hist");
  set("base_score", 0);
  set("max_depth", options.depth);
  set("eta", options.learning_rate);
  set("min_child_weight", options.min_leaf);
  set("max_bin", options.bins);
}

/// The booster caches its forecasts for these rows, so only the new trees are walked.
double squared_error_on(BoosterHandle booster, const TreeRows& rows) {
  bst_ulong count = 0;
  const float* forecasts = nullptr;
  check_xgboost(XGBoosterPredict(booster, rows.matrix.get(), 1, 0, 0, &count, &forecasts));
  double sum = 0;
  for (std::size_t row = 0; row < count; ++row) {
    const double error = rows.targets[row] - forecasts[row];
    sum += error * error;
  }
  return sum;
}

XgboostHandle boost_trees(const TreeRows& training, const TreeRows& validation,
                          const TreeOptions& options) {
  if (training.targets.empty() || validation.targets.empty()) return nullptr;
  const XgboostHandle booster = new_booster({training.matrix.get(), validation.matrix.get()});
  set_parameters(booster.get(), options);
  double best_error = 0;
  for (const double target : validation.targets) best_error += target * target;
  int best_rounds = 0;
  for (int round = 0; round < options.rounds && round - best_rounds < options.patience; ++round) {
    check_xgboost(XGBoosterUpdateOneIter(booster.get(), round, training.matrix.get()));
    const double error = squared_error_on(booster.get(), validation);
    if (error < best_error) {
      best_error = error;
      best_rounds = round + 1;
    }
  }
  if (best_rounds == 0) return nullptr;
  BoosterHandle best = nullptr;
  check_xgboost(XGBoosterSlice(booster.get(), 0, best_rounds, 1, &best));
  return {best, XGBoosterFree};
}

}  // namespace

Trees Trees::learn(const Examples& training, const Examples& validation,
                   const TreeOptions& options) {
  Trees trees;
  trees.columns_ = varying_columns(training.inputs);
  for (std::size_t horizon = 0; horizon < horizons && !trees.columns_.empty(); ++horizon) {
    trees.boosters_[horizon] = boost_trees(TreeRows(training, horizon, trees.columns_),
                                           TreeRows(validation, horizon, trees.columns_), options);
  }
  return trees;
}

ByHorizon Trees::forecast(const Inputs& inputs) const {
  const std::size_t rows = inputs.rows();
  std::vector<float> values;
  values.reserve(rows * columns_.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (const std::size_t column : columns_) values.push_back(inputs.row(row)[column]);
  }
  const std::string array =
      fmt::format(R"({{"data":[{},true],"shape":[{},{}],"typestr":"<f4","version":3}})",
                  reinterpret_cast<std::uintptr_t>(values.data()), rows, columns_.size());
  constexpr const char* request =
      R"({"type":1,"training":false,"iteration_begin":0,"iteration_end":0,"strict_shape":false,)"
      R"("missing":NaN,"cache_id":0})";
  ByHorizon forecasts;
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    forecasts[horizon].resize(rows);
    if (!boosters_[horizon] || rows == 0) continue;
    const bst_ulong* shape = nullptr;
    bst_ulong dimensions = 0;
    const float* results = nullptr;
    check_xgboost(XGBoosterPredictFromDense(boosters_[horizon].get(), array.c_str(), request,
                                            nullptr, &shape, &dimensions, &results));
    std::copy_n(results, rows, forecasts[horizon].begin());
  }
  return forecasts;
}

std::array<std::string, horizons> Trees::save() const {
  std::array<std::string, horizons> models;
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    if (!boosters_[horizon]) continue;
    bst_ulong size = 0;
    const char* text = nullptr;
    check_xgboost(
        XGBoosterSaveModelToBuffer(boosters_[horizon].get(), R"({"format":"json"})", &size, &text));
    models[horizon].assign(text, size);
  }
  return models;
}

Trees Trees::load(std::vector<std::size_t> columns,
                  const std::array<std::string, horizons>& models) {
  Trees trees;
  trees.columns_ = std::move(columns);
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    const std::string& model = models[horizon];
    if (model.empty()) continue;
    trees.boosters_[horizon] = new_booster({});
    check_xgboost(
        XGBoosterLoadModelFromBuffer(trees.boosters_[horizon].get(), model.data(), model.size()));
  }
  return trees;
}

}  // namespace nadir::monitoring
