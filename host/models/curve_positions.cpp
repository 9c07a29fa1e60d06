#include "host/models/curve_positions.hpp"

#include <algorithm>
#include <cmath>

namespace nadir {

CurvePositions::CurvePositions(const Backend& backend, const CurveSpec& curve,
                               const Buffer<BlockedView>& fit)
    : backend_(backend),
      kernels_(curve.kernels),
      fit_(fit[0]),
      at_{curve.size(), fit_.design.regressions, fit_.padded_patients, fit_.padded_columns},
      stride_(backend.padded(at_.size())),
      positions_(backend, stride_ * fit_.chains),
      gradients_(backend, stride_ * fit_.chains),
      scratch_(backend, stride_ * fit_.chains),
      log_densities_(backend.buffer<double>(fit_.chains)),
      view_(backend.buffer<CurvePositionView>()) {
  view_[0] = {fit.input(),       stride_,         positions_.view(),
              gradients_.view(), scratch_.view(), log_densities_.output()};
}

Tasks CurvePositions::take_from_chains() const {
  return (backend_.*kernels_.handover)(view_.input(), fit_.chains);
}

Tasks CurvePositions::evaluate() const {
  return (backend_.*kernels_.gradient)(view_.input(), fit_.chains);
}

std::size_t CurvePositions::scratch() const { return at_.scratch(at_.regressions); }

std::vector<double> CurvePositions::scales() const {
  std::vector<double> scales(at_.size());
  for (int patient = 0; patient < fit_.cohort.patients; ++patient) {
    for (int k = 0; k < at_.effects; ++k)
      scales[packed_index(patient, k, at_.effects, backend_.width())] = 1;
  }
  for (int r = 0; r < at_.regressions; ++r) {
    std::fill_n(scales.begin() + at_.z(r), fit_.design.columns, 0.8);
    std::fill_n(scales.begin() + at_.log_lambda(r), fit_.design.columns, 0.8);
    scales[at_.log_tau(r)] = scales[at_.log_c2(r)] = 0.3;
  }
  for (int d = 0; d < SharedIndex{at_.effects}.used(fit_.cohort.error); ++d) {
    scales[at_.shared() + d] = fit_.directions.at(d).at(d);
  }
  return scales;
}

}  // namespace nadir
