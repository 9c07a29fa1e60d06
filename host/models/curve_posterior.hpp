// A curve model bound to a list of patients, each with a cut-off.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/engine/posterior.hpp"
#include "host/models/curve_model.hpp"

namespace nadir {

/// A patient in a fit. The patient must outlive the fit, and may have no visit before the cut-off.
struct Member {
  const Patient* patient = nullptr;
  double cutoff = std::numeric_limits<double>::infinity();  ///< the last day kept, inclusive
  std::uint32_t copy = 0;                                   ///< tells bootstrap copies apart
  bool recorded = true;                                     ///< whether draws hold the effects
};

enum class Pointwise { omit, record };

struct CurveFit {
  CurveModel model;
  std::vector<Member> members;
  Design design;  ///< one row a member; no columns without covariates
  Pointwise log_likelihood = Pointwise::omit;
};

/// Every patient of a prepared cohort, whole and recorded, with no covariates.
CurveFit whole_cohort_fit(const Cohort& cohort, const ModelOptions& options);

/// A draw holds, where the model has them:
/// - alpha and omega (dimension "effect"), sigma, b, xi, tau_<effect>, c2_<effect>;
/// - beta_<effect> (dimension "covariate");
/// - each effect of the recorded members, in their order, on its natural scale ("patient");
/// - log_likelihood of the recorded members, with its constants, if asked for;
/// - the sampler's statistics.
std::shared_ptr<const Posterior> curve_posterior(CurveFit fit);

}  // namespace nadir
