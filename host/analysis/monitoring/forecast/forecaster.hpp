// Forecasters: a member for each imputation, and the errors that turn their forecasts into one.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/monitoring/forecast/residual_quantiles.hpp"
#include "host/analysis/monitoring/impute/imputation.hpp"
#include "host/analysis/monitoring/learners/linear_start.hpp"
#include "host/analysis/monitoring/learners/network.hpp"
#include "host/analysis/monitoring/learners/trees.hpp"
#include "host/engine/context.hpp"

namespace nadir::monitoring {

/// What is learned from training patients before any forecaster is fitted.
struct Preparation {
  Prepared data;
  std::vector<PastImputer> imputers;  ///< none if the order is impute-first
};

/// `fold` tells the random numbers of one training set from another's.
Preparation prepare(const Records& records, const Adherence& adherence, const Patients& training,
                    const Options& options, std::uint32_t fold, const Context& context);

/// Completes `data` from the past, once for each imputer.
void fill_from_past(Prepared& data, const std::vector<PastImputer>& imputers, std::uint64_t seed);

/// The models of one completed data set.
struct Member {
  LinearStart start;
  std::optional<Trees> trees;
  std::optional<Network> network;
};

/// One model's forecasts from some origins, on the standardised scale.
struct MemberForecasts {
  std::size_t members = 0;
  std::array<std::vector<double>, horizons> values;  ///< by origin, then member

  std::span<const double> at(std::size_t horizon, std::size_t origin) const {
    return std::span(values[horizon]).subspan(origin * members, members);
  }
};

struct Forecaster {
  InputSet inputs = InputSet::full;
  FeatureOptions input_options;
  std::vector<Model> models;
  std::vector<Member> members;
  std::vector<std::array<ResidualQuantiles, horizons>> errors;  ///< for each of `models`

  /// For each of `models`.
  std::vector<MemberForecasts> forecast(const Prepared& data,
                                        std::span<const Origin> origins) const;
};

/// One for each of the options' input sets; all their members are trained in parallel. Each member
/// holds out a different group of the training patients, to stop early and to measure its errors.
std::vector<Forecaster> train(const Prepared& data, const Patients& training,
                              const Options& options, std::uint32_t fold, const Context& context);

/// Trained on a whole cohort, for new patients. It holds no patient's rows.
struct SavedForecaster {
  std::string marker;
  std::string unit;
  double step = 0;
  double days_per_time = 1;  ///< the unit in which the training file gave its times
  std::size_t patients = 0;  ///< that it learned from
  bool uses_adherence = false;
  std::uint64_t seed = 0;
  double level = 0;
  double threshold = 0;
  std::string threshold_format;
  Standardiser standardiser;
  Encoding encoding;
  std::vector<PastImputer> imputers;
  Forecaster forecaster;  ///< of one model

  /// On the first of the options' input sets, and always filling from the past, since a new
  /// patient has nothing else.
  static SavedForecaster learn(const Records& records, Options options, Model model,
                               const Context& context = {});

  /// "0.1%", or "5 g/L".
  std::string threshold_text() const;
};

}  // namespace nadir::monitoring
