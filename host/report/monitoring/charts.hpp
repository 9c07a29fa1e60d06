// What the reports of `impute`, `forecast` and `predict` have in common.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/monitoring/standardise.hpp"
#include "host/data/units.hpp"
#include "host/report/result.hpp"

namespace nadir::monitoring {

inline Axis years_axis() { return {"Time on treatment (years)"}; }
inline double in_years(double days) { return significant(days / days_per_year); }
/// "log10 ratio to the median baseline", or its counterpart on the linear scale.
std::string standardised_label(const Cohort& cohort, Scale scale);

/// The table's first columns, under headings for people.
ResultTable headed(ResultTable table, std::vector<std::string> headings);

/// Up to `count` of the patients, evenly spaced among those with the longer half of the records.
Patients example_patients(const Grid& grid, Patients patients, std::size_t count);

/// Draws one patient in the unit of their latest report.
struct PatientChart {
  const Records& records;
  const Standardiser& standardiser;
  std::size_t patient;
  int format = records.grid.of(patient).back().format;

  /// A value of another report format, or a standardised one, in that unit.
  double converted(double value, int from) const;
  double in_units(double standardised) const;
  /// A date if the patient's start date is known, and years otherwise.
  double position(double day) const;

  /// The patient's results, drawn over `layers`.
  Panel panel(std::vector<Layer> layers) const;
};

/// The mean, quartiles and range at each grid time, over every value of these data sets.
Figure trajectory_figure(const Records& records, Scale scale,
                         const std::vector<const Series*>& data_sets, std::string caption);

/// Records the input files and the report formats.
void present_records(const Records& records, const Standardiser& standardiser, Result& result);

/// The methods' sentences on standardising, aligning and adherence.
std::string preparation_methods(const Records& records, const Options& options);
/// Those on one local regression.
std::string regression_methods(const ImputationOptions& options);

}  // namespace nadir::monitoring
