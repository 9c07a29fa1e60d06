// Patients' covariates as the files give them, before any centring or coding.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/options/settings.hpp"

namespace nadir {

class Encoding;

struct Covariate {
  std::string name;                 ///< a column of the patient file, or "albumin_min"
  std::vector<double> values;       ///< one for each patient of the cohort; NaN if missing
  std::vector<std::string> levels;  ///< of a category, whose values are indices into this
  std::vector<double> breaks;       ///< of a number that is to be cut into bins
};

/// What is known of a cohort's patients at one landmark.
struct CovariateValues {
  std::vector<Covariate> variables;
  std::vector<std::string>
      series;  ///< the lab series that were summarised, as "NAME" or "NAME=UNIT"
  double landmark = std::numeric_limits<double>::infinity();  ///< days
};

class Covariates {
 public:
  /// Those that the [covariates] settings ask for, which may be none. Throws InputError naming a
  /// patient of `cohort` who is not in the patient file.
  Covariates(const Cohort& cohort, const Settings& settings);
  /// For new patients, those that a saved encoding needs.
  Covariates(const Cohort& cohort, const Settings& settings, const Encoding& encoding);

  bool empty() const { return baseline_.empty() && series_.empty(); }
  /// Whether `at` depends on the landmark.
  bool has_series() const { return !series_.empty(); }

  /// Summaries of lab series use the samples up to and including day `landmark`. Call this once a
  /// landmark, and share the result between replicates.
  CovariateValues at(double landmark = std::numeric_limits<double>::infinity()) const;

  /// The files read, for run.json.
  const std::vector<Source>& sources() const { return sources_; }
  /// Lab rows that could not be used.
  const std::vector<LeftOut>& left_out() const { return left_out_; }
  /// Lines to print: what `all` took and passed over, and the counts of missing values.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Series {
    std::string name;
    std::string unit;
    std::vector<std::vector<Visit>> of_patient;
  };

  void read_series(const Cohort& cohort, const Settings& settings,
                   const std::vector<std::string>& names);

  std::vector<Covariate> baseline_;
  std::vector<Series> series_;
  std::vector<std::string> breaks_;
  std::vector<std::string> excluded_;
  std::vector<Source> sources_;
  std::vector<LeftOut> left_out_;
  std::vector<std::string> notes_;
};

}  // namespace nadir
