// Posterior predictions at each patient's visits.
#pragma once

#include <vector>

#include "host/diagnostics/draws.hpp"
#include "host/engine/context.hpp"
#include "host/models/ou/ou_model.hpp"
#include "kernels/models/ou/predictive.hpp"

namespace nadir {

/// One prediction a visit. At the first, from which every path starts, it is the value itself.
using OuPath = std::vector<OuPrediction>;

/// From at most `draws` of the store's, evenly spaced. Bands hold `mass`.
std::vector<OuPath> predict_ou_paths(const Backend& backend, const DrawStore& store,
                                     const OuModel& model, const OuCohort& cohort, int draws,
                                     double mass, const Context& context = {});

}  // namespace nadir
