// A curve fit's visits and covariates, laid out in back-end memory.
#pragma once

#include <vector>

#include "host/engine/backend.hpp"
#include "host/models/curve_posterior.hpp"
#include "kernels/models/cohort_view.hpp"
#include "kernels/models/population/design_view.hpp"

namespace nadir {

/// Patients are ordered by the visits kept, then id and copy. So packs waste few lanes, and nothing
/// past a cut-off can change even the order of a sum.
class PackedCohort {
 public:
  PackedCohort(const Backend& backend, const CurveFit& fit);

  const CohortView& view() const { return view_; }
  const DesignView& design() const { return design_; }
  /// The index in `fit.members` of each packed patient.
  const std::vector<std::size_t>& members() const { return members_; }

  std::size_t visits() const { return visit_count_; }
  double detail(int patient, int field) const;
  /// In units of the scale: the mean size of the values, and the largest.
  double mean_value() const { return mean_value_; }
  double largest_value() const { return largest_value_; }

 private:
  void pack_visits(const CurveFit& fit);
  void pack_patient(const CurveFit& fit, int patient);
  void pack_design(const CurveFit& fit);

  Backend backend_;
  std::vector<std::size_t> members_;
  Buffer<PackRows> packs_;
  RealBuffer visits_;
  RealBuffer details_;
  std::vector<RealBuffer> matrices_;
  CohortView view_;
  DesignView design_;
  std::size_t visit_count_ = 0;
  double mean_value_ = 0;
  double largest_value_ = 0;
};

}  // namespace nadir
