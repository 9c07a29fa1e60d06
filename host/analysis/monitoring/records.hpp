// All that is known of a monitored cohort: results on a grid, formats, covariates and dispensings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/analysis/monitoring/adherence.hpp"
#include "host/analysis/monitoring/grid.hpp"
#include "host/analysis/monitoring/options.hpp"
#include "host/data/covariates.hpp"

namespace nadir::monitoring {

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
