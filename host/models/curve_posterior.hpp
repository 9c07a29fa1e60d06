// A curve model bound to a list of patients, each with a cut-off.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/engine/posterior.hpp"
#include "host/models/population.hpp"

namespace nadir {

/// A patient in a fit. The patient must outlive the fit, and may have no visit before the cut-off.
struct Member {
  const Patient* patient = nullptr;
  double cutoff = std::numeric_limits<double>::infinity();  ///< the last day kept, inclusive
  std::uint32_t copy = 0;                                   ///< tells bootstrap copies apart
  bool recorded = true;                                     ///< whether draws hold the effects
};

enum class Pointwise { omit, record };

/// Saved draws of the population, packed once for all new patients. They must outlive it.
struct PackedPopulation {
  PackedPopulation(std::span<const Population> saved, Target target);

  std::span<const Population> draws;
  Buffer<float> shared;  ///< [draw][max_shared]
};

struct CurveFit {
  ModelSpec model;
  std::vector<Member> members;
  Design design;  ///< one row a member; no columns without covariates
  Pointwise log_likelihood = Pointwise::omit;
  const PackedPopulation* saved = nullptr;  ///< see new_patient_posterior
  int copies = 1;  ///< new_patient_chains, if the members are copies of one new patient
};

/// Every patient of a prepared cohort, whole and recorded, with no covariates.
CurveFit whole_cohort_fit(const Cohort& cohort, ModelSpec model);
std::vector<const Patient*> all_patients(const Cohort& cohort);

/// A draw holds, where the model has them:
/// - alpha and omega (dimension "effect"), xi, sigma, b, false_zeros, tau_<effect>, c2_<effect>;
/// - beta_<effect> (dimension "covariate");
/// - each effect of the recorded members, in their order, on its natural scale ("patient");
/// - log_likelihood of the recorded members, with its constants, if asked for;
/// - the sampler's statistics.
std::shared_ptr<const Posterior> curve_posterior(CurveFit fit);

/// The posterior of a patient who was not in the fit, up to `member.cutoff`. The settings must ask
/// for `new_patient_chains` chains. A draw holds the effects, and the error's parameters in the
/// draw of the population that goes with them. `saved` must outlive it.
std::shared_ptr<const Posterior> new_patient_posterior(ModelSpec model,
                                                       const PackedPopulation& saved, Member member,
                                                       std::span<const double> covariates);

/// The posteriors of many histories at once, under the one population that `saved` holds. A draw
/// holds the error's parameters and the members' effects.
std::shared_ptr<const Posterior> histories_posterior(ModelSpec model, const PackedPopulation& saved,
                                                     std::vector<Member> members);

}  // namespace nadir
