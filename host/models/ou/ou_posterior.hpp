// An Ornstein-Uhlenbeck model bound to a cohort.
#pragma once

#include <memory>
#include <vector>

#include "host/engine/backend.hpp"
#include "host/engine/posterior.hpp"
#include "host/models/ou/ou_model.hpp"

namespace nadir {

/// The prior of each coordinate of OuView.
std::vector<OuPrior> ou_coordinate_priors(const OuModel& model, std::size_t groups);

/// The cohort and the priors, laid out in back-end memory.
class PackedOu {
 public:
  PackedOu(const Backend& backend, const OuModel& model, const OuCohort& cohort);

  const OuView& view() const { return *view_.read(1); }
  const OuView* view_for_kernels() const { return view_.input(); }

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

/// A draw holds theta and sigma (dimension "group"); tau, mu_mean and mu_sd unless they are fixed;
/// mu ("patient", in the cohort's order); log_likelihood if asked for; and NUTS's statistics.
std::shared_ptr<const Posterior> ou_posterior(const OuModel& model, OuCohort cohort);

}  // namespace nadir
