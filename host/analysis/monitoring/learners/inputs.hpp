// The rows that forecasters see: what was known of a patient on a forecast's date.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "host/analysis/monitoring/impute/imputation.hpp"
#include "host/analysis/monitoring/learners/learners.hpp"

namespace nadir::monitoring {

/// The grid time from which a forecast is made.
struct Origin {
  std::uint32_t patient;
  std::uint32_t slot;
};

/// For each cell, CMA9 over the window up to its forecast date and over the window before.
using Adherence = std::vector<std::array<float, 2>>;
Adherence adherence_of(const Records& records, const FeatureOptions& options);

/// With the imputations that the same training patients gave.
struct Prepared : Standardised {
  Adherence adherence;                ///< empty without dispensings
  std::vector<PastImputer> imputers;  ///< none if the order is impute-first
  std::vector<Series> completed;
};

/// Those of the patients' grid times with an earlier or current result that `inputs` may see.
std::vector<Origin> origins_of(const Grid& grid, const Patients& patients, InputSet inputs,
                               const Options& options);

/// The slot of the latest such result, or -1.
std::ptrdiff_t last_known(const Grid& grid, Origin origin, InputSet inputs);

/// The value of `series` at the horizon (0 for one step), or NaN past the patient's record.
double value_ahead(const Grid& grid, const Series& series, Origin origin, std::size_t horizon);

Inputs inputs_at(const Prepared& data, std::size_t imputation, std::span<const Origin> origins,
                 InputSet inputs, const FeatureOptions& options);

}  // namespace nadir::monitoring
