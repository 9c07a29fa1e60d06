// `fit ou` and `fit ou-latent`: a fit, and all that the leukaemia study derives from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/analysis/ou/ou_cohort.hpp"
#include "host/analysis/ou/ou_summaries.hpp"
#include "host/analysis/sampled_fit.hpp"

namespace nadir {

/// Priors for values near 1 would overrule values near 1,000. So outside the two bounds, the
/// model's origin and unit become the values' mean and SD, unless they are given here.
struct OuScaleOptions {
  std::optional<double> origin;
  std::optional<double> unit;
  double largest_plain = 0;   ///< the values' root mean square
  double smallest_plain = 0;  ///< their SD
};

struct OuFitOptions {
  SamplerSettings sampler;
  OuModel model;
  OuScaleOptions scale;
  OuCohortOptions cohort;
  OuCheckSettings checks;
  std::optional<int> first_check;  ///< draws of all chains before convergence is checked
  ShownPatients shown;
  std::string companion;  ///< a second marker of the measurements, to draw beside the first
};

struct OuStudy {
  OuFitOptions options;
  OuModel model;    ///< with the origin and unit that were used
  Cohort observed;  ///< the patients of `cohort`, with their visits as they were read
  std::optional<Cohort> companion;
  OuCohort cohort;
  std::vector<std::size_t> shown;  ///< the patients whose paths are drawn
  FitResult fit;
  std::vector<OuGroup> groups;
  std::vector<OuPath> paths;
  OuChecks checks;
  ResultTable group_summary;
  ResultTable pairwise;
  ResultTable check_summary;
  ResultTable correlations;
  Findings findings;
};

OuStudy fit_ou(const Dataset& data, const OuFitOptions& options, const Context& context = {});

}  // namespace nadir
