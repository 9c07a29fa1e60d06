// Completing finished records by two-sided imputation, and checking it on masked known values.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/monitoring/describe.hpp"
#include "host/analysis/monitoring/impute/imputation.hpp"
#include "host/analysis/monitoring/impute/pooling.hpp"
#include "host/engine/context.hpp"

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

/// A row of adherence.csv.
struct AdherenceWindow {
  std::size_t patient;
  std::size_t window;  ///< from 0
  double start;        ///< days
  double end;
  double cma9;  ///< NaN if unknown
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
  ResultTable regression_rows;  ///< for each grid time with a value to impute
  std::vector<AdherenceWindow> adherence;
  Findings findings;
};

/// Only results between a patient's first and last are masked, so follow-up stays as it is.
Completion complete_records(Records incomplete, const Options& options,
                            const Context& context = {});

/// `nadir impute`.
inline Completion impute(const MonitoredDataset& data, const Options& options,
                         const Context& context = {}) {
  return complete_records(make_records(data, options), options, context);
}

}  // namespace nadir::monitoring
