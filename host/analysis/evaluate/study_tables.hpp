// The tables of a study, by the names of their CSV files.
#pragma once

#include "host/analysis/evaluate/study_scores.hpp"
#include "host/analysis/long_run/long_run.hpp"

namespace nadir {

/// Those that summarise the replicates. `at_risk` has the whole cohort's numbers.
std::map<std::string, ResultTable> summary_tables(const StudyScores& scores,
                                                  const ResultTable& at_risk);

/// Those that grow with the replicates. `scores` must have taken exactly these.
std::map<std::string, StreamedTable> replicate_tables(
    const std::shared_ptr<const StudyScores>& scores, const FinishedUnits& units);

}  // namespace nadir
