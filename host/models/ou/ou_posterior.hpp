// An Ornstein-Uhlenbeck model bound to a cohort.
#pragma once

#include <memory>

#include "host/engine/posterior.hpp"
#include "host/models/ou/ou_model.hpp"

namespace nadir {

/// A draw holds theta and sigma (dimension "group"); tau, mu_mean and mu_sd unless they are fixed;
/// mu ("patient", in the cohort's order); log_likelihood if asked for; and NUTS's statistics.
std::shared_ptr<const Posterior> ou_posterior(const OuModel& model, OuCohort cohort);

}  // namespace nadir
