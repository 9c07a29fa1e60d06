// The coordinates in which a patient's posterior is close to a standard normal.
#pragma once

#include "kernels/samplers/blocked/shear.hpp"
#include "kernels/samplers/blocked/state.hpp"

namespace nadir {

/// w = L'(z - centre), where L L' is the patient's metric.
template <class Model, class V>
struct Frame {
  static constexpr int effects = Model::effects;
  using Effects = Vector<V, effects>;
  using Bends = typename Shear<Model, V>::Bends;
  using Features = Vector<V, TuningFields{effects}.features()>;

  Shear<Model, V> shear;
  Effects centre;
  Factor<V, effects> factor;

  template <class Team>
  NADIR_INLINE static Frame load(const Fields<Team>& tuning) {
    constexpr TuningFields at{effects};
    return {{tuning.template get<Shear<Model, V>::size>(at.shear())},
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
  /// (b, B) . features.
  NADIR_INLINE static Features features(const Effects& w, const Effects& whitened_gradient) {
    Features result;
    for (int row = 0; row < effects; ++row) {
      result[row] = whitened_gradient[row];
      for (int k = 0; k < effects; ++k) {
        result[effects * (row + 1) + k] = whitened_gradient[row] * w[k] + V(row == k ? 1 : 0);
      }
    }
    return result;
  }
};

}  // namespace nadir
