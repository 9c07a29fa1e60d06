// All that is known of a monitored cohort: results on a grid, formats, covariates and dispensings.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/analysis/monitoring/adherence.hpp"
#include "host/analysis/monitoring/options.hpp"
#include "host/data/cohort.hpp"
#include "host/data/covariates.hpp"

namespace nadir::monitoring {

/// Indices into a cohort's patients, ascending.
using Patients = std::vector<std::size_t>;

/// One patient at one grid time.
struct Cell {
  double time = 0;   ///< the sample's day, or the grid's if there is none
  double value = 0;  ///< as reported
  int format = 0;    ///< the report format; without a sample, that of the one before
  bool observed = false;
  bool censored = false;
};

/// A number for each cell of a grid, on the standardised scale; NaN where there is none.
using Series = std::vector<double>;

/// Grid time `slot` is day slot * step. A patient has cells from day 0 to their last result.
struct Grid {
  double step = 0;
  std::size_t slots = 0;  ///< of the longest record
  std::vector<Cell> cells;
  std::vector<std::size_t> starts{0};  ///< each patient's first cell, and then the end
  std::vector<std::size_t> first;      ///< each patient's first slot with a result
  std::vector<Cell> baselines;         ///< each patient's first result, aligned or not

  std::size_t patients() const { return first.size(); }
  Patients everyone() const;
  std::size_t length(std::size_t patient) const { return starts[patient + 1] - starts[patient]; }
  std::size_t cell(std::size_t patient, std::size_t slot) const { return starts[patient] + slot; }
  std::span<const Cell> of(std::size_t patient) const {
    return std::span(cells).subspan(starts[patient], length(patient));
  }
  double day(std::size_t slot) const { return static_cast<double>(slot) * step; }
  /// A forecast from this cell knows nothing later.
  double forecast_day(std::size_t patient, std::size_t slot) const {
    return std::max(day(slot), of(patient)[slot].time);
  }
};

/// Which result a patient's last grid time takes. A forecast from today must see the latest.
enum class LastCell { nearest, latest };

using FormatOf = std::function<int(std::size_t patient, const Visit&)>;

/// Each grid time takes the nearest unused result within half a step, the earlier of two as near.
/// The other results are added to `cohort.left_out`.
Grid align(Cohort& cohort, double step, const FormatOf& format_of,
           LastCell last = LastCell::nearest);

struct MonitoredDataset {
  Dataset data;
  std::optional<Table> dispensings;  ///< of patient, time and days supplied
};

struct Records {
  Cohort cohort;  ///< its `left_out` and `sources` cover every file
  Grid grid;
  std::vector<std::string> formats{""};  ///< the names that cells index
  FormatOf format_of = [](std::size_t /*patient*/, const Visit& /*visit*/) { return 0; };
  CovariateValues covariates;
  std::vector<Supply> supplies;         ///< one a patient; none without a file of dispensings
  std::optional<double> follow_up_end;  ///< for adherence, if it is not each patient's last result
  std::vector<std::string> notes;       ///< for the report

  double last_day(std::size_t patient) const {
    return follow_up_end.value_or(cohort.patients[patient].visits.back().time);
  }
};

Records make_records(const MonitoredDataset& monitored, const Options& options);

/// New patients for a saved forecaster, with its grid step and covariates.
Records make_new_records(const MonitoredDataset& monitored, const RecordOptions& options,
                         double step, const Encoding& encoding);

}  // namespace nadir::monitoring
