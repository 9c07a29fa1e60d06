// Completing finished records by two-sided imputation, and checking it on masked known values.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "host/analysis/monitoring/impute/imputation.hpp"
#include "host/analysis/monitoring/impute/pooling.hpp"

namespace nadir::monitoring {

/// A known value that was hidden, and what stood in for it; on the standardised scale.
struct MaskedValue {
  std::size_t patient;
  std::size_t slot;
  double known;
  double imputed;  ///< the mean of the imputations
  double lower;    ///< NaN with one imputation
  double upper;
  double last_value;
  double interpolated;
};

struct Completion {
  Records records;
  Options options;
  Standardiser standardiser;
  Series observed;
  std::vector<std::string> terms;
  std::vector<Imputation> imputations;
  std::vector<MaskedValue> masked;
  ResultTable masked_errors;
  ResultTable regression_rows;                 ///< for each grid time with a value to impute
  std::vector<std::vector<double>> adherence;  ///< CMA9 by patient and window; NaN if unknown
  Findings findings;
};

/// Only results between a patient's first and last are masked, so follow-up stays as it is.
Completion complete_records(Records incomplete, const Options& options,
                            const Context& context = {});

/// `nadir impute`.
inline Completion impute(MonitoredDataset data, const Options& options,
                         const Context& context = {}) {
  Records records = make_records(std::exchange(data, {}), options);
  return complete_records(std::move(records), options, context);
}

}  // namespace nadir::monitoring
