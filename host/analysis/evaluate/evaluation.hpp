// The bootstrap evaluation: every replicate, landmark and model as one batch.
#pragma once

#include "host/analysis/long_run/long_run.hpp"
#include "host/data/cohort.hpp"

namespace nadir {

std::vector<std::string> study_files();

/// Runs this shard's replicates that the checkpoint lacks, and finishes the result.
ExitStatus run_study(Cohort cohort, const Settings& settings, Result& result);

/// The Conclusion of a study: its tables and its report.
void conclude_study(Result& result, const Settings& settings, const FinishedUnits& replicates);

}  // namespace nadir
