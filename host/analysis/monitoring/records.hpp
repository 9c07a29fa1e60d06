// All that is known of a monitored cohort: results on a grid, formats, covariates and dispensings.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/monitoring/adherence.hpp"
#include "host/analysis/monitoring/grid.hpp"
#include "host/data/covariates.hpp"
#include "host/options/settings.hpp"

namespace nadir::monitoring {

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

Records load_records(const std::filesystem::path& file, const Settings& settings);

/// New patients for a saved forecaster, with its grid step, unit of time and covariates.
Records load_new_records(const std::filesystem::path& file, const Settings& settings, double step,
                         double days_per_time, const Encoding& encoding);

}  // namespace nadir::monitoring
