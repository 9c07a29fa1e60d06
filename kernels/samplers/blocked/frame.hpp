// The coordinates in which a patient's posterior is close to a standard normal.
#pragma once

#include "kernels/samplers/blocked/state.hpp"

namespace nadir {

/// Data pin the resistant level late in follow-up, which bends (log rho_r, logit pi_r) into a
/// banana. z = logit pi_r + rho_r T straightens it, with unit Jacobian.
template <class Model, class V>
struct Shear {
  using Effects = Vector<V, Model::effects>;
  V time;

  NADIR_INLINE V lift(const Effects& point) const { return time * lane::exp(point[Model::rho_r]); }

  NADIR_INLINE static Effects moved(Effects point, V lift) {
    point[Model::sheared] += lift;
    return point;
  }

  /// From a gradient in theta to the one in z.
  NADIR_INLINE static Effects pulled(Effects gradient, V lift) {
    gradient[Model::rho_r] -= lift * gradient[Model::sheared];
    return gradient;
  }
};

/// w = L'(z - centre), where L L' is the patient's metric.
template <class Model, class V>
struct Frame {
  static constexpr int effects = Model::effects;
  using Effects = Vector<V, effects>;
  using Features = Vector<V, TuningFields{effects}.features()>;

  Shear<Model, V> shear;
  Effects centre;
  Factor<V, effects> factor;

  template <class Team>
  NADIR_INLINE static Frame load(const Fields<Team>& tuning) {
    constexpr TuningFields at{effects};
    return {{tuning[at.shear()]},
            tuning.template get<effects>(at.centre()),
            {{tuning.template get<triangle_size(effects)>(at.factor())}}};
  }

  NADIR_INLINE Effects whitened(const Effects& theta, V lift) const {
    Effects z = shear.moved(theta, lift);
    add_scaled(z, V(-1), centre);
    return factor.times_transposed(z);
  }

  /// Also gives the lift at that point.
  NADIR_INLINE Effects theta(const Effects& w, V& lift) const {
    Effects z = factor.solve_transposed(w);
    add_scaled(z, V(1), centre);
    lift = shear.lift(z);
    return shear.moved(z, -lift);
  }

  NADIR_INLINE Effects whitened_gradient(const Effects& gradient, V lift) const {
    return factor.solve(shear.pulled(gradient, lift));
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
