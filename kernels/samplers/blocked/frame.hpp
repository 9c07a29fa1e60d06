// The coordinates in which a patient's posterior is close to a standard normal.
#pragma once

#include "kernels/samplers/blocked/shear.hpp"
#include "kernels/samplers/blocked/state.hpp"

namespace nadir {

/// w = L'(z - centre), where L L' is the patient's metric.
template <int effects, class V>
struct Frame {
  using Effects = Vector<V, effects>;
  using Bends = typename Shear<effects, V>::Bends;
  using Features = Vector<V, TuningFields{effects}.features()>;

  Shear<effects, V> shear;
  Effects centre;
  Factor<V, effects> factor;

  template <class Team>
  NADIR_INLINE static Frame load(const CohortView& cohort, const Fields<Team>& tuning) {
    constexpr TuningFields at{effects};
    return {{cohort.transforms.data(), tuning.template get<Shear<effects, V>::size>(at.shear())},
            tuning.template get<effects>(at.centre()),
            {{tuning.template get<triangle_size(effects)>(at.factor())}}};
  }

  NADIR_INLINE Effects whitened(const Effects& theta, const Bends& bends) const {
    Effects z = shear.sheared(theta, bends);
    add_scaled(z, V(-1), centre);
    return factor.times_transposed(z);
  }

  /// Also gives the bends at that point.
  NADIR_INLINE Effects theta(const Effects& w, Bends& bends) const {
    Effects z = factor.solve_transposed(w);
    add_scaled(z, V(1), centre);
    return shear.theta(z, bends);
  }

  NADIR_INLINE Effects whitened_gradient(const Effects& gradient, const Bends& bends) const {
    return factor.solve(shear.pulled(gradient, bends));
  }

  /// Along an affine field b + B w, with its change of volume, the log density changes at the rate
  /// (b, B) . features. B is upper triangular, as L' is; a full one mixes no better.
  NADIR_INLINE static Features features(const Effects& w, const Effects& whitened_gradient) {
    Features result;
    for (int row = 0; row < effects; ++row) {
      result[row] = whitened_gradient[row];
      result[cell(row, row)] = whitened_gradient[row] * w[row] + V(1);
      for (int k = row + 1; k < effects; ++k) result[cell(row, k)] = whitened_gradient[row] * w[k];
    }
    return result;
  }

  /// Moves w along a field, by a midpoint rule that the opposite field undoes exactly. Returns the
  /// log Jacobian, which is the trace of B.
  NADIR_INLINE static V drift(const Features& field, Effects& w) {
    V trace(0);
    Effects midpoint;
    for (int row = effects - 1; row >= 0; --row) {
      V push = field[row];
      for (int k = row + 1; k < effects; ++k) push += field[cell(row, k)] * midpoint[k];
      const V stretch = lane::exp(V(0.5) * field[cell(row, row)]);
      const V moved = stretch * (stretch * w[row] + push);
      midpoint[row] = V(0.5) * (w[row] + moved);
      w[row] = moved;
      trace += field[cell(row, row)];
    }
    return trace;
  }

 private:
  static constexpr int cell(int row, int column) { return effects + triangle_size(column) + row; }
};

}  // namespace nadir
