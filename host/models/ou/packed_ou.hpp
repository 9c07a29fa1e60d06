// An Ornstein-Uhlenbeck cohort and its priors, laid out in back-end memory.
#pragma once

#include <vector>

#include "host/engine/backend.hpp"
#include "host/models/ou/ou_model.hpp"

namespace nadir {

/// The prior of each coordinate of OuView.
std::vector<OuPrior> ou_coordinate_priors(const OuModel& model, std::size_t groups);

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

}  // namespace nadir
