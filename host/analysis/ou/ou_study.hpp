// `fit ou` and `fit ou-latent`: a fit, and all that the leukaemia study derives from it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/analysis/ou/ou_checks.hpp"
#include "host/analysis/ou/ou_groups.hpp"
#include "host/report/result.hpp"

namespace nadir {

struct OuStudy {
  OuModel model;
  OuCohort cohort;
  std::string marker;  ///< "Value" if unnamed
  std::string unit;
  std::vector<std::size_t> shown;  ///< the patients whose paths are drawn
  OuCheckSettings settings;
  std::vector<OuGroup> groups;
  std::vector<OuPath> paths;
  OuChecks checks;
};

/// The files that `fit_ou` writes.
std::vector<std::string> ou_study_files();

/// Reads the data, fits the model, and fills in the result.
void fit_ou(OuKind kind, const std::filesystem::path& data, const Settings& settings,
            Result& result);

/// Writes the tables, and the report's findings, sections and account of the model.
void describe_ou_study(const OuStudy& study, Result& result);

}  // namespace nadir
