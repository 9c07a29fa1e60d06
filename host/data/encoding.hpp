// From covariates to a design matrix, by centres, scales and levels learned from training patients.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/cohort.hpp"

namespace nadir {

struct Covariate {
  std::string name;                 ///< a column of the patient file, or "albumin_min"
  std::vector<double> values;       ///< one for each patient of the cohort; NaN if missing
  std::vector<std::string> levels;  ///< of a category, whose values are indices into this
  std::vector<double> breaks;       ///< of a number that is to be cut into bins
};

/// What is known of a cohort's patients at one landmark.
struct CovariateValues {
  std::vector<Covariate> variables;
  std::vector<std::string> series;  ///< those summarised, as "NAME" or "NAME=UNIT"
  double landmark = std::numeric_limits<double>::infinity();  ///< days
};

/// Every column is centred, and a missing value takes the training mean, which is 0 in the design.
/// A 0/1 variable is not scaled; any other number is scaled to SD 1; a category or a binned number
/// gives a column "name=level" for each level but the first.
class Encoding {
 public:
  /// How one variable becomes columns.
  struct Term {
    std::string variable;
    std::vector<std::string> levels;  ///< of a category: those seen in training, reference first
    std::vector<double> breaks;       ///< of a binned number
  };

  struct Column {
    std::string name;
    std::size_t term = 0;
    int level = -1;  ///< the level or bin that the column indicates; -1 for a number
    double centre = 0;
    double scale = 1;
  };

  /// Patients are indices into the cohort that `values` came from; a repeated one counts each time.
  /// Columns that are constant in training, or repeat an earlier one, are dropped: see `notes`.
  static Encoding learn(const CovariateValues& values, std::span<const std::size_t> training);
  static Encoding learn(const CovariateValues& values);  ///< from every patient

  /// A level that training never saw counts as missing.
  Design apply(const CovariateValues& values, std::span<const std::size_t> patients) const;
  Design apply(const CovariateValues& values) const;  ///< to every patient
  /// For each patient, a sentence for each covariate that `apply` takes as missing.
  std::vector<std::string> cautions(const CovariateValues& values, std::size_t patients) const;

  const std::vector<Term>& terms() const { return terms_; }
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<std::string>& series() const { return series_; }
  /// The day at which the lab series were cut in training; infinite if they were not.
  double landmark() const { return landmark_; }
  /// One line for each dropped column.
  const std::vector<std::string>& notes() const { return notes_; }

  std::string to_json() const;
  static Encoding from_json(std::string_view text);

 private:
  std::vector<Term> terms_;
  std::vector<Column> columns_;
  std::vector<std::string> series_;
  double landmark_ = std::numeric_limits<double>::infinity();
  std::vector<std::string> notes_;
};

}  // namespace nadir
