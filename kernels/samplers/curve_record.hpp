// Writes a draw of a curve model: natural scales, the values' own unit, the members' own order.
#pragma once

#include "kernels/models/population/hierarchy.hpp"
#include "kernels/models/population/horseshoe.hpp"

namespace nadir {

/// A shared parameter x is recorded as natural_scale(transform, x + shift).
struct SharedColumn {
  int column = -1;
  Transform transform = Transform::identity;
  double shift = 0;
};

/// Where each variable starts in a draw; -1 if the model has none.
struct CurveColumns {
  std::array<SharedColumn, max_shared> shared{};
  int shrinkage = -1;  ///< tau of each regression, then c2 of each
  int beta = -1;
  int effects = -1;
  int log_likelihood = -1;
  int statistics = -1;

  int recorded = 0;            ///< how many patients have columns
  const int* slots = nullptr;  ///< for each packed patient, the place among those, or -1
  double scale = 1;            ///< s
};

using Shrinkages = std::array<Shrinkage, max_effects>;

/// For the leader.
NADIR_INLINE void record_shared(const DesignView& design, const CurveColumns& columns,
                                const SharedVector& shared, const Shrinkages& shrinkage,
                                float* draw) {
  for (int d = 0; d < max_shared; ++d) {
    const SharedColumn& to = columns.shared[d];
    if (to.column >= 0)
      draw[to.column] = static_cast<float>(natural_scale(to.transform, shared[d] + to.shift));
  }
  for (int r = 0; r < design.regressions; ++r) {
    draw[columns.shrinkage + r] = static_cast<float>(std::exp(shrinkage[r].log_tau));
    draw[columns.shrinkage + design.regressions + r] =
        static_cast<float>(std::exp(shrinkage[r].log_c2));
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
    const V unit(static_cast<lane::Real<V>>(k + 1 == Model::effects ? columns.scale : 1));
    scatter(columns.effects + k * columns.recorded,
            unit * natural_scale(cohort.transforms[k], theta[k]));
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
