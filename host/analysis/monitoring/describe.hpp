// What `impute`, `forecast` and `predict` all say of their records.
#pragma once

#include <string>

#include "host/analysis/findings.hpp"
#include "host/analysis/monitoring/standardise.hpp"

namespace nadir::monitoring {

/// "94.8%".
std::string percent(double share);

/// Adds the rows left out, and findings on the grid, undetected results and covariates.
void describe_records(const Records& records, const Standardiser& standardiser,
                      const Encoding& encoding, Findings& findings);

}  // namespace nadir::monitoring
