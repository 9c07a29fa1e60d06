// The CSV files of a study.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "host/analysis/evaluate/study_scores.hpp"
#include "host/io/csv_writer.hpp"

namespace nadir {

class Result;

/// What fits.csv comes to.
struct FitTally {
  std::size_t fits = 0;
  std::size_t extended = 0;  ///< by tuning again
  std::size_t unfitted_replicates = 0;
  std::string sampler;
  std::set<std::string> errors;  ///< the error models that replicates chose
  ResultTable failures{.columns = {"replicate", "landmark", "model", "shortfall"},
                       .title = "Fits that did not converge"};
  /// Over the replicates, for each landmark and then each model; NaN for `linear`.
  std::vector<double> worst_r_hat;
  std::vector<double> least_ess;
  std::vector<double> worst_mcse;
};

/// Writes the files that grow with the replicates, a replicate at a time.
class ReplicateFiles {
 public:
  ReplicateFiles(Result& result, const StudySettings& settings);

  /// `scores` must have just taken this replicate.
  void write(std::size_t number, const ReplicateResult& replicate, const StudyScores& scores);
  FitTally close();

 private:
  void write_forecasts(std::size_t number, const ReplicateResult& replicate, std::size_t landmark,
                       std::size_t model);
  void write_fit(std::size_t number, const FitRecord& fit, std::size_t landmark, std::size_t model);

  const StudySettings& settings_;
  std::vector<MetricChoice> metrics_;
  CsvWriter forecasts_;
  CsvWriter fits_;
  CsvWriter replicates_;
  FitTally tally_;
};

/// Indices of a model and of the simpler one that it is compared with.
std::vector<std::pair<std::size_t, std::size_t>> model_pairs(const StudySettings& settings);

/// The whole cohort's numbers, as the study recorded them, beside those of an average test set.
ResultTable at_risk_table(const Result& result, const StudyScores& scores);

/// Writes the files that summarise the replicates.
void write_study_summaries(Result& result, const StudySettings& settings,
                           const StudyScores& scores);

}  // namespace nadir
