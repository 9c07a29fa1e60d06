// Writes a draw of a curve model: natural scales, the values' own unit, the members' own order.
#pragma once

#include "kernels/models/curve.hpp"
#include "kernels/models/hierarchy.hpp"
#include "kernels/models/horseshoe.hpp"

namespace nadir {

/// Where each variable starts in a draw; -1 if the model has none.
struct CurveColumns {
  int alpha = -1;
  int omega = -1;
  int sigma = -1;
  int proportional = -1;
  int xi = -1;
  int shrinkage = -1;  ///< tau of each regression, then c2 of each
  int beta = -1;
  int effects = -1;
  int log_likelihood = -1;
  int statistics = -1;

  int recorded = 0;            ///< how many patients have columns
  const int* slots = nullptr;  ///< for each packed patient, the place among those, or -1
  double scale = 1;            ///< s
};

using Shrinkages = std::array<Shrinkage, max_regressions>;

/// For the leader.
template <class Model>
NADIR_INLINE void record_shared(const CohortView& cohort, const CurveColumns& columns,
                                const SharedVector& shared, const Shrinkages& shrinkage,
                                float* draw) {
  constexpr SharedIndex index{Model::effects};
  const auto put = [&](int column, double value) {
    if (column >= 0) draw[column] = static_cast<float>(value);
  };
  for (int k = 0; k < Model::effects; ++k) {
    const double omega = std::exp(shared[index.log_omega(k)]);
    if (k == Model::m0 && columns.xi >= 0) {
      put(columns.xi, omega);
      continue;
    }
    put(columns.alpha + k, shared[index.alpha(k)] + (k == Model::m0 ? std::log(columns.scale) : 0));
    put(columns.omega + k, omega);
  }
  const double unit = cohort.error == ErrorModel::lognormal ? 1 : columns.scale;
  put(columns.sigma, unit * std::exp(shared[index.log_sigma()]));
  put(columns.proportional, std::exp(shared[index.log_proportional()]));
  if (columns.shrinkage < 0) return;
  constexpr int count = regressions(Model::effects);
  for (int r = 0; r < count; ++r) {
    put(columns.shrinkage + r, std::exp(shrinkage[r].log_tau));
    put(columns.shrinkage + count + r, std::exp(shrinkage[r].log_c2));
  }
}

/// For the lanes that start at patient `first`.
template <class Model, class Team, class V = typename Team::Lane>
NADIR_INLINE void record_patients(const CohortView& cohort, const CurveColumns& columns, int first,
                                  const Vector<V, Model::effects>& theta, V log_likelihood,
                                  float* draw) {
  const auto scatter = [&](int column, V values) {
    const lane::Elements<V> elements = lane::elements(values);
    for (int i = 0; i < lane::size<V>; ++i) {
      const int slot = columns.slots[first + i];
      if (slot >= 0) draw[column + slot] = static_cast<float>(elements[i]);
    }
  };
  for (int k = 0; k < Model::effects; ++k) {
    const V unit(static_cast<lane::Real<V>>(k == Model::m0 ? columns.scale : 1));
    scatter(columns.effects + k * columns.recorded,
            unit * natural_scale(effect_kind<Model>(k), theta[k]));
  }
  if (columns.log_likelihood >= 0) {
    const Fields<Team> details(cohort.details, PatientField::count, first);
    scatter(columns.log_likelihood, log_likelihood + details[PatientField::log_constant]);
  }
}

/// The coefficients of regression `r`, for the lanes that start at column `first`.
template <class V>
NADIR_INLINE void record_coefficients(const DesignView& design, const CurveColumns& columns, int r,
                                      int first, V beta, float* draw) {
  const lane::Elements<V> elements = lane::elements(beta);
  for (int i = 0; i < lane::size<V> && first + i < design.columns; ++i) {
    draw[columns.beta + r * design.columns + first + i] = static_cast<float>(elements[i]);
  }
}

}  // namespace nadir
