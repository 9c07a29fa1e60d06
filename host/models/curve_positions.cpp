#include "host/models/curve_positions.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/models/curves.hpp"

namespace nadir {

template <class Model>
struct CurveHandover;
template <class Model>
struct CurveGradient;

CurvePositions::CurvePositions(const Backend& backend, CurveKind curve,
                               const Buffer<BlockedView>& fit)
    : backend_(backend),
      curve_(curve),
      fit_(fit[0]),
      at_{visit_curve(curve, [](auto model) { return model.effects; }), fit_.padded_patients,
          fit_.padded_columns},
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
  return visit_curve(curve_, [&]<class Model>(Model) {
    return backend_.tasks<CurveHandover<Model>>(view_.input(), fit_.chains);
  });
}

Tasks CurvePositions::evaluate() const {
  return visit_curve(curve_, [&]<class Model>(Model) {
    return backend_.tasks<CurveGradient<Model>>(view_.input(), fit_.chains);
  });
}

std::size_t CurvePositions::scratch() const { return at_.scratch(regressions(at_.effects)); }

std::vector<double> CurvePositions::scales() const {
  std::vector<double> scales(at_.size());
  for (int patient = 0; patient < fit_.cohort.patients; ++patient) {
    for (int k = 0; k < at_.effects; ++k)
      scales[packed_index(patient, k, at_.effects, backend_.width())] = 1;
  }
  for (int r = 0; fit_.design.columns > 0 && r < regressions(at_.effects); ++r) {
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
