// Results in several report formats on one scale: each relative to its format's median baseline.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/analysis/monitoring/records.hpp"

namespace nadir::monitoring {

struct ReportFormat {
  std::string name;
  double baseline = 0;  ///< the median of the first values in this format
  double limit = 0;     ///< what a zero, or an undetected result without a limit, stands for
};

struct Standardiser {
  Scale scale = Scale::log10;
  std::vector<ReportFormat> formats;  ///< in the order of Records::formats
  double linear_unit = 1;  ///< one standardised unit of the linear scale, in the results' unit

  /// An unknown limit is the smallest positive result of the training patients.
  static Standardiser learn(const Records& records, const Patients& training,
                            const Options& options);

  /// The same scale for other records. Throws InputError if they have a format that this lacks.
  Standardiser for_formats(const std::vector<std::string>& names) const;

  /// For results that are `factor` times what they were in training.
  void rescale(double factor);

  bool undetected(const Cell& cell) const {
    return cell.censored || (cell.observed && scale == Scale::log10 && cell.value == 0);
  }
  /// The result, or the limit that it stands for.
  double reported(const Cell& cell) const {
    return cell.value == 0 ? formats[cell.format].limit : cell.value;
  }
  double standardised(double value, int format) const;
  double in_units(double standardised, int format) const;
  Series standardised(const Grid& grid) const;

  /// A threshold on the standardised scale. With several formats, one must be named.
  double threshold(double value, const std::string& format) const;
};

/// A cohort on the scale, and with the design, that one set of training patients gave.
struct Standardised {
  const Records& records;
  Standardiser standardiser;
  Encoding encoding;
  Series observed = standardiser.standardised(records.grid);
  Design design = encoding.apply(records.covariates, records.grid.everyone());

  static Standardised learn(const Records& records, const Patients& from, const Options& options) {
    return {records, Standardiser::learn(records, from, options),
            Encoding::learn(records.covariates, from)};
  }
};

/// Throws InputError, naming the row, for a negative result on the log scale.
void check_scale(const Cohort& cohort, Scale scale);

/// "94.8%".
std::string percent(double share);

/// Sets the rows left out, and adds findings on the grid, undetected results and covariates.
void describe_records(const Records& records, const Standardiser& standardiser,
                      const Encoding& encoding, Findings& findings);

}  // namespace nadir::monitoring
