// Completing finished records by two-sided imputation, and checking it on masked known values.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/monitoring/imputation.hpp"
#include "host/analysis/monitoring/pooling.hpp"
#include "host/analysis/monitoring/standardise.hpp"
#include "host/data/encoding.hpp"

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
  Standardiser standardiser;
  Encoding encoding;
  Series observed;
  std::vector<std::string> terms;
  std::vector<Imputation> imputations;
  std::vector<MaskedValue> masked;
  std::string unchecked;  ///< why no value was masked, if the rest were too few to learn from
};

/// Only results between a patient's first and last are masked, so follow-up stays as it is.
Completion complete_records(const Records& records, const Options& options);

}  // namespace nadir::monitoring
