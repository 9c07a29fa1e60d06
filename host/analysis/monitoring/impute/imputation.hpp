// Local imputation: at each grid time, a regression on the neighbouring values and the covariates.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/monitoring/impute/least_squares.hpp"
#include "host/analysis/monitoring/standardise.hpp"
#include "host/engine/context.hpp"

namespace nadir::monitoring {

/// The regression of one grid time in one sweep.
struct LocalFit {
  std::size_t sweep = 0;
  std::size_t slot = 0;
  std::size_t observed = 0;  ///< results at this grid time that could enter it
  std::size_t rows = 0;      ///< with those of the pooled neighbours
  Regression estimate;
  std::vector<double> standard_errors;
};

struct Imputation {
  Series values;
  std::vector<LocalFit> fits;  ///< by sweep, then by each grid time with a value to impute
};

/// Completed data sets, from lags and leads. They describe finished records.
std::vector<Imputation> impute_two_sided(const Standardised& data, const Options& options,
                                         Stream stream, const Context& context);

/// One cell's value in each imputation.
std::vector<double> values_at(const std::vector<Imputation>& imputations, std::size_t cell);

/// The terms of their regressions: intercept, lag1, ..., lead1, ..., and the covariates.
std::vector<std::string> term_names(const Design& design, const ImputationOptions& options);

/// One draw of the regressions on lags alone. It holds no patient's values.
struct PastImputer {
  std::size_t neighbours = 0;
  Edges edges = Edges::nearest;
  double centre = 0;
  std::vector<Regression> regressions;  ///< for each grid time; later ones use the last
  std::size_t pooled = 0;               ///< grid times that needed their neighbours

  static PastImputer learn(const Standardised& data, const Patients& training,
                           const ImputationOptions& options, Random random);

  /// Fills each patient's gaps after their first result. A filled value depends on `key`, the
  /// patient's id and covariates, and their earlier results: on nothing later and nobody else.
  Series fill(const Standardised& data, RandomKey key) const;
};

}  // namespace nadir::monitoring
