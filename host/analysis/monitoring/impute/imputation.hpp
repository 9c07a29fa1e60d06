// Local imputation: at each grid time, a regression on the neighbouring values and the covariates.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/monitoring/grid.hpp"
#include "host/analysis/monitoring/impute/least_squares.hpp"
#include "host/analysis/monitoring/options.hpp"

namespace nadir::monitoring {

/// What imputation works from. It refers to these; it does not own them.
struct Incomplete {
  const Cohort& cohort;
  const Grid& grid;
  const Series& values;
  const Design& design;
};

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

/// One completed data set, from lags and leads. It describes finished records.
Imputation impute_two_sided(const Incomplete& data, const ImputationOptions& options,
                            Random random);

/// The terms of its regressions: intercept, lag1, ..., lead1, ..., and the covariates.
std::vector<std::string> term_names(const Design& design, const ImputationOptions& options);

/// One draw of the regressions on lags alone. It holds no patient's values.
struct PastImputer {
  std::size_t neighbours = 0;
  Edges edges = Edges::nearest;
  double centre = 0;
  std::vector<Regression> regressions;  ///< for each grid time; later ones use the last
  std::size_t pooled = 0;               ///< grid times that needed their neighbours

  static PastImputer learn(const Incomplete& data, const Patients& training,
                           const ImputationOptions& options, Random random);

  /// Fills each patient's gaps after their first result. A filled value depends on `key`, the
  /// patient's id and covariates, and their earlier results: on nothing later and nobody else.
  Series fill(const Incomplete& data, RandomKey key) const;
};

}  // namespace nadir::monitoring
