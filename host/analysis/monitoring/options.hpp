// The options of imputation and forecasting. configs/default/monitoring.toml explains them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/cells.hpp"
#include "host/data/covariates.hpp"

namespace nadir::monitoring {

/// One and two grid steps ahead.
inline constexpr std::size_t horizons = 2;

enum class Scale { log10, linear };
enum class Method { normal, matching };
enum class Edges { nearest, mean };
enum class Model { xgboost, rnn, last_value };
enum class InputSet { full, skip_previous, skip_latest };
enum class Order { split_first, impute_first };
enum class Cells { observed, all };
enum class Undetected { apart, together };
enum class AdherenceUntil { forecast, follow_up };

/// The first word of a random stream's path.
enum Stream : std::uint32_t {
  folds_stream = 600,
  validation_stream,
  imputation_stream,
  filling_stream,
  masking_stream,
  network_stream,
  simulation_stream,
};

inline constexpr std::array<std::string_view, 3> model_names{"xgboost", "rnn", "last-value"};
inline constexpr std::array<std::string_view, 3> input_set_names{"full", "skip-previous",
                                                                 "skip-latest"};

inline std::string_view name_of(Model model) { return model_names.at(static_cast<int>(model)); }
inline std::string_view name_of(InputSet set) { return input_set_names.at(static_cast<int>(set)); }

/// Where report formats and dispensings lie in the tables. An empty name means none, or the usual.
struct RecordOptions {
  std::string format_column;
  std::string dispensing_time_column;
  std::string supply_column;
  std::optional<double> follow_up_end;  ///< for adherence, if it is not each patient's last result
};

struct ImputationOptions {
  std::size_t imputations;
  std::size_t sweeps;
  std::size_t neighbours;
  Method method;
  std::size_t donors;
  bool draw_coefficients;
  double rows_per_term;
  Edges edges;
};

struct StopOptions {
  int steps;  ///< at most
  int patience;
  double min_gain;
};

struct TreeOptions {
  int depth;
  double learning_rate;
  double min_leaf;
  int bins;
  StopOptions stop;
};

struct NetworkOptions {
  std::size_t hidden;
  double learning_rate;
  std::size_t batch;
  StopOptions stop;
};

/// What a row of inputs holds besides the marker's values.
struct FeatureOptions {
  bool visit_inputs;
  std::vector<std::string> covariates;  ///< or "all"
  double adherence_window;              ///< days
  AdherenceUntil adherence_until = AdherenceUntil::forecast;

  bool shows(std::string_view covariate) const {
    return std::ranges::count(covariates, "all") > 0 || is_one_of(covariate, covariates);
  }
};

struct Options {
  std::uint64_t seed;
  std::optional<double> step;  ///< days between grid times; the usual gap unless given
  RecordOptions records;
  CovariateOptions covariates;
  Scale scale;
  double detection_limit;  ///< of a zero or an undetected result; 0 if unknown
  double threshold;
  std::string threshold_format;
  double level;
  double masked_share;
  ImputationOptions imputation;

  std::vector<Model> models;  ///< last_value is the last
  std::vector<InputSet> input_sets;
  FeatureOptions inputs;
  Order order;
  Cells origins;
  Cells targets;
  Undetected undetected;
  std::size_t folds;
  double test_share;
  std::size_t validation_groups;
  double ridge;
  TreeOptions trees;
  NetworkOptions network;
  bool compare;  ///< whether a study also runs in the other order
};

/// With the origins, targets and adherence that go with the order. Impute-first is the paper's.
inline Options in_order(Options options, Order order) {
  const bool paper = order == Order::impute_first;
  options.order = order;
  options.origins = options.targets = paper ? Cells::all : Cells::observed;
  options.inputs.adherence_until = paper ? AdherenceUntil::follow_up : AdherenceUntil::forecast;
  return options;
}

}  // namespace nadir::monitoring
