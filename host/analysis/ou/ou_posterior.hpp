// An Ornstein-Uhlenbeck model bound to a cohort.
#pragma once

#include <memory>
#include <vector>

#include "host/analysis/ou/ou_cohort.hpp"
#include "host/inference/posterior.hpp"

namespace nadir {

/// A draw holds theta and sigma (dimension "group"); tau, mu_mean and mu_sd unless they are fixed;
/// mu ("patient", in the cohort's order); log_likelihood if asked for; and NUTS's statistics.
std::shared_ptr<const Posterior> ou_posterior(const OuModel& model, OuCohort cohort);

/// The prior of each coordinate of OuView.
std::vector<OuPrior> ou_coordinate_priors(const OuModel& model, std::size_t groups);

/// A cohort in a back end's memory.
class PackedOu {
 public:
  PackedOu(const Backend& backend, const OuModel& model, const OuCohort& cohort);

  const OuView& view() const { return view_[0]; }

 private:
  void pack_priors(const Backend& backend, const OuModel& model);
  void pack_series(const Backend& backend, const OuCohort& cohort, const std::vector<int>& order);
  void pack_groups(const Backend& backend, const OuCohort& cohort, const std::vector<int>& order);
  const int* hold(const Backend& backend, const std::vector<int>& indices);

  Buffer<OuView> view_;
  RealBuffer coordinate_fields_;
  RealBuffer patient_fields_;
  RealBuffer visits_;
  std::vector<Buffer<int>> indices_;
};

}  // namespace nadir
