// The posterior of a patient who was not in the fit.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/engine/posterior.hpp"
#include "host/models/saved_model.hpp"

namespace nadir {

struct NewPatient {
  const Patient* patient = nullptr;
  double landmark = 0;  ///< the last day kept, inclusive
};

/// A model's population draws as kernels read them, packed once for all new patients.
Buffer<float> pack_population(const SavedModel& model, Target target);

/// The settings must ask for `new_patient_chains` chains. A draw holds the effects, and sigma and b
/// of the population draw that goes with them. `model`, the patient and `covariates` must outlive
/// it.
std::shared_ptr<const Posterior> new_patient_posterior(const SavedModel& model,
                                                       Buffer<float> population, NewPatient patient,
                                                       std::span<const double> covariates);

}  // namespace nadir
