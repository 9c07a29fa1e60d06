// The bootstrap evaluation: every replicate, landmark and model as one batch.
#pragma once

#include <set>

#include "host/analysis/evaluate/schedule_scores.hpp"
#include "host/analysis/evaluate/study_scores.hpp"
#include "host/analysis/findings.hpp"

namespace nadir {

/// What the table `fits` comes to.
struct FitTally {
  std::size_t fits = 0;
  std::size_t extended = 0;  ///< by tuning again
  std::size_t unfitted_replicates = 0;
  std::vector<double> correction_weights;  ///< of the replicates that learned one
  std::string sampler;
  /// In words, what replicates chose for the error's scale, its tails and bare zeros.
  std::set<std::string> errors, tails, zeros;
  ResultTable failures{.columns = {"replicate", "landmark", "model", "shortfall"},
                       .title = "Fits that did not converge"};
  /// Over the replicates, for each landmark and then each model; NaN without a fit.
  std::vector<double> worst_r_hat;
  std::vector<double> least_ess;
  std::vector<double> worst_mcse;
};

struct Evaluation {
  /// metrics, thresholds, differences, overall, calibration, decision_curve and at_risk. Without a
  /// checkpoint, which takes their rows, also forecasts, fits and replicates.
  std::map<std::string, ResultTable> tables;
  std::shared_ptr<const StudyScores> scores;  ///< with the options
  std::vector<ScheduleSummary> schedules;  ///< of any monitoring study, as in the table `schedule`
  FitTally fits;
  StudyCohort cohort;
  Findings findings;
};

/// Of all replicates, or of those that the context's checkpoint assigns.
Evaluation evaluate(const Dataset& data, const EvaluateOptions& options,
                    const Context& context = {});

/// The same from finished replicates, without the data.
Evaluation conclude_evaluation(const EvaluateOptions& options, const StudyCohort& cohort,
                               const FinishedUnits& replicates, const Context& context);

/// "the event rate among training patients at risk", ...
std::string describe_threshold(ThresholdRule rule, const EvaluateOptions& options);
/// "1 to 4, 9" for those indices into the landmarks at which `holds`.
std::string landmarks_where(const EvaluateOptions& options,
                            const std::function<bool(std::size_t)>& holds);

}  // namespace nadir
