// Patients' covariates as the files give them, before any centring or coding.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "host/data/dataset.hpp"
#include "host/data/encoding.hpp"

namespace nadir {

struct CovariateOptions {
  /// Columns of the patient table, or "all": every one but ids, dates and outcomes.
  std::vector<std::string> use;
  std::vector<std::string> exclude;
  std::vector<std::string> categories;  ///< columns whose numbers are codes
  std::vector<std::string> breaks;      ///< "age:60:70" gives the bins <60, 60-70 and >=70
  std::vector<std::string> series;      ///< lab series to summarise, as "NAME" or "NAME=UNIT"

  bool empty() const { return use.empty() && series.empty(); }
};

/// One value for each patient of `cohort`, which is `data.cohort` or any cohort made from it.
class Covariates {
 public:
  /// Those that `options` ask for, which may be none. Throws InputError naming a
  /// patient of `cohort` who is not in the patient file.
  Covariates(const Dataset& data, const Cohort& cohort, const CovariateOptions& options);
  /// For new patients, those that a saved encoding needs.
  Covariates(const Dataset& data, const Cohort& cohort, const Encoding& encoding);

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

  void read_series(const Dataset& data, const Cohort& cohort,
                   const std::vector<std::string>& names);

  std::vector<Covariate> baseline_;
  std::vector<Series> series_;
  std::vector<std::string> summaries_;  // their names
  std::vector<std::string> breaks_;
  std::vector<std::string> excluded_;
  std::vector<Source> sources_;
  std::vector<LeftOut> left_out_;
  std::vector<std::string> notes_;
};

}  // namespace nadir
