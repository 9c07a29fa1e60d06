// Boosted trees, through XGBoost's C interface.
#include <fmt/core.h>
#include <xgboost/c_api.h>

#include <cmath>
#include <stdexcept>
#include <utility>

#include "host/analysis/monitoring/learners/learners.hpp"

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

/// Some columns of every `stride`-th row.
struct TreeRows {
  std::size_t width = 0;
  std::vector<float> values;

  TreeRows(const Inputs& inputs, const std::vector<std::size_t>& columns, std::size_t stride = 1)
      : width(columns.size()), values((inputs.rows() + stride - 1) / stride * width) {
    auto next = values.begin();
    for (std::size_t row = 0; next != values.end(); row += stride) {
      for (const std::size_t column : columns) *next++ = inputs.row(row)[column];
    }
  }

  /// NumPy's array interface, by which XGBoost reads the values in place.
  std::string array_interface() const {
    return fmt::format(R"({{"data":[{},true],"shape":[{},{}],"typestr":"<f4","version":3}})",
                       reinterpret_cast<std::uintptr_t>(values.data()), values.size() / width,
                       width);
  }
};

XgboostHandle plain_matrix(const TreeRows& rows) {
  DMatrixHandle matrix = nullptr;
  check_xgboost(XGDMatrixCreateFromMat(rows.values.data(), rows.values.size() / rows.width,
                                       rows.width, NAN, &matrix));
  return {matrix, XGDMatrixFree};
}

/// Bins the rows at the quantiles of `sample`. XGBoost takes them from an iterator over batches.
XgboostHandle binned_matrix(const TreeRows& rows, DMatrixHandle sample, int bins) {
  struct OneBatch {
    DMatrixHandle proxy = nullptr;
    bool given = false;
  } batch;
  check_xgboost(XGProxyDMatrixCreate(&batch.proxy));
  const XgboostHandle proxy(batch.proxy, XGDMatrixFree);
  check_xgboost(XGProxyDMatrixSetDataDense(batch.proxy, rows.array_interface().c_str()));
  const auto reset = [](void* state) { static_cast<OneBatch*>(state)->given = false; };
  const auto next = [](void* state) {
    return std::exchange(static_cast<OneBatch*>(state)->given, true) ? 0 : 1;
  };
  const auto config = fmt::format(R"({{"missing":NaN,"nthread":1,"max_bin":{}}})", bins);
  DMatrixHandle matrix = nullptr;
  check_xgboost(XGQuantileDMatrixCreateFromCallback(&batch, batch.proxy, sample, reset, next,
                                                    config.c_str(), &matrix));
  return {matrix, XGDMatrixFree};
}

/// The horizons share a matrix, since binning is slow; a row without a target has no weight.
void set_targets(DMatrixHandle matrix, std::vector<float> targets) {
  std::vector<float> weights;
  for (float& target : targets) {
    weights.push_back(std::isnan(target) ? 0 : 1);
    if (std::isnan(target)) target = 0;
  }
  check_xgboost(XGDMatrixSetFloatInfo(matrix, "label", targets.data(), targets.size()));
  check_xgboost(XGDMatrixSetFloatInfo(matrix, "weight", weights.data(), weights.size()));
}

XgboostHandle new_booster(const std::vector<DMatrixHandle>& cached) {
  BoosterHandle booster = nullptr;
  check_xgboost(XGBoosterCreate(cached.data(), cached.size(), &booster));
  XgboostHandle owned(booster, XGBoosterFree);
  check_xgboost(XGBoosterSetParam(booster, "nthread", "1"));
  return owned;
}

XgboostHandle boost_trees(DMatrixHandle fitted, DMatrixHandle held_out,
                          const std::vector<float>& held_targets, const TreeOptions& options) {
  const XgboostHandle booster = new_booster({fitted, held_out});
  const auto set = [&](const char* name, const auto& value) {
    check_xgboost(XGBoosterSetParam(booster.get(), name, fmt::format("{}", value).c_str()));
  };
  set("tree_method", "hist");
  set("base_score", 0);
  set("max_depth", options.depth);
  set("eta", options.learning_rate);
  set("min_child_weight", options.min_leaf);
  set("max_bin", options.bins);
  EarlyStop stop(options.stop,
                 squared_error(std::vector<float>(held_targets.size()), held_targets));
  while (!stop.done()) {
    check_xgboost(XGBoosterUpdateOneIter(booster.get(), stop.steps(), fitted));
    // The booster caches its forecasts for a matrix that it was made with, and walks only new
    // trees.
    bst_ulong count = 0;
    const float* forecasts = nullptr;
    check_xgboost(XGBoosterPredict(booster.get(), held_out, 1, 0, 0, &count, &forecasts));
    stop.improved(squared_error({forecasts, count}, held_targets));
  }
  if (stop.best() == 0) return nullptr;
  BoosterHandle best = nullptr;
  check_xgboost(XGBoosterSlice(booster.get(), 0, stop.best(), 1, &best));
  return {best, XGBoosterFree};
}

}  // namespace

Trees Trees::learn(const Examples& training, const Examples& validation,
                   const TreeOptions& options) {
  Trees trees;
  trees.columns_ = varying_columns(training.inputs);
  if (trees.columns_.empty()) return trees;
  // Finding quantiles in every row would take as long as growing the trees.
  const std::size_t rows_for_bins = 16 * static_cast<std::size_t>(options.bins);
  const std::size_t stride = std::clamp<std::size_t>(training.inputs.rows() / rows_for_bins, 1, 16);
  const XgboostHandle sample = plain_matrix({training.inputs, trees.columns_, stride});
  const XgboostHandle fitted =
      binned_matrix({training.inputs, trees.columns_}, sample.get(), options.bins);
  const XgboostHandle held_out = plain_matrix({validation.inputs, trees.columns_});
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    set_targets(fitted.get(), training.targets[horizon]);
    trees.boosters_[horizon] =
        boost_trees(fitted.get(), held_out.get(), validation.targets[horizon], options);
  }
  return trees;
}

ByHorizon Trees::forecast(const Inputs& inputs) const {
  const std::size_t rows = inputs.rows();
  const TreeRows shown(inputs, columns_);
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
    check_xgboost(XGBoosterPredictFromDense(boosters_[horizon].get(),
                                            shown.array_interface().c_str(), request, nullptr,
                                            &shape, &dimensions, &results));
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
