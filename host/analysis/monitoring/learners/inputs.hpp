// The rows that forecasters see: what was known of a patient on a forecast's date.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "host/analysis/monitoring/standardise.hpp"
#include "host/data/encoding.hpp"

namespace nadir::monitoring {

/// The grid time from which a forecast is made.
struct Origin {
  std::uint32_t patient;
  std::uint32_t slot;
};

/// A row is `statics` numbers and then, for each of `steps` grid times from the oldest, the value's
/// difference from the anchor and whether it was observed.
struct Inputs {
  static constexpr std::size_t step_width = 2;

  std::size_t statics = 0;
  std::size_t steps = 0;
  std::vector<float> values;

  std::size_t width() const { return statics + steps * step_width; }
  std::size_t rows() const { return values.size() / width(); }
  std::span<const float> row(std::size_t index) const {
    return std::span(values).subspan(index * width(), width());
  }
};

/// A number for each horizon and row.
using ByHorizon = std::array<std::vector<float>, horizons>;

/// Inputs and what to learn from them; NaN where a row has no target at that horizon.
struct Examples {
  Inputs inputs;
  ByHorizon targets;
};

/// The sum over the rows that have a target.
double squared_error(std::span<const float> forecasts, std::span<const float> targets);

/// For each cell, CMA9 over the window up to its forecast date and over the window before.
using Adherence = std::vector<std::array<float, 2>>;
Adherence adherence_of(const Records& records, const FeatureOptions& options);

/// A cohort on the scale, and with the imputations, that one set of training patients gave.
struct Prepared {
  const Records& records;
  const Adherence& adherence;  ///< empty without dispensings
  Standardiser standardiser;
  Encoding encoding;
  Series observed;
  Design design;
  std::vector<Series> completed;
};

/// Those of the patients' grid times with an earlier or current result that `inputs` may see.
std::vector<Origin> origins_of(const Grid& grid, const Patients& patients, InputSet inputs,
                               const Options& options);

/// The slot of the latest such result, or -1.
std::ptrdiff_t last_known(const Grid& grid, Origin origin, InputSet inputs);

/// The value of `series` at the horizon (0 for one step), or NaN past the patient's record.
double value_ahead(const Grid& grid, const Series& series, Origin origin, std::size_t horizon);

/// The anchor is the latest value; forecasts are made as changes from it.
struct AnchoredInputs {
  Inputs inputs;
  std::vector<double> anchors;
};

AnchoredInputs inputs_at(const Prepared& data, std::size_t imputation,
                         std::span<const Origin> origins, InputSet inputs,
                         const FeatureOptions& options);

}  // namespace nadir::monitoring
