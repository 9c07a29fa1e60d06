// A change of a patient's coordinates that straightens the posterior's ridges.
#pragma once

#include "kernels/math/triangular.hpp"
#include "kernels/models/curves/effect.hpp"

namespace nadir {

/// Data pin levels of the curve, such as log m0 + log pi_r + rho_r T, and these are bananas in
/// theta. So each effect after the first two gains multiples of the earlier effects' "bends": the
/// size of a rate, and the logarithm of a share. The map is triangular, with unit Jacobian.
template <int effects, class V>
struct Shear {
  static constexpr int first_sheared = 2;
  static constexpr int size = triangle_size(effects - 1) - 1;
  using Effects = Vector<V, effects>;

  /// The bends at a point, and their derivatives in theta.
  struct Bends {
    Vector<V, effects - 1> value;
    Vector<V, effects - 1> slope;

    NADIR_INLINE void set(int k, Transform transform, V theta) {
      if (transform == Transform::identity) {
        value[k] = slope[k] = V(0);
        return;
      }
      if (transform != Transform::logit) {
        value[k] = slope[k] = lane::exp(theta);
        return;
      }
      const V odds = lane::exp(-lane::abs(theta));
      // Any smooth bend is valid, so log(1 + odds) is a polynomial that is good to 3e-5.
      constexpr std::array c{0.03296853, -0.14026595, 0.29538824, -0.494971785};
      const V square = odds * odds;
      value[k] = lane::min(theta, V(0)) - odds -
                 square * (square * lane::polynomial(odds, c[0], c[1]) +
                           lane::polynomial(odds, c[2], c[3]));
      const V smaller = odds * lane::polynomial(odds, 5 * c[0], 4 * c[1], 3 * c[2], 2 * c[3], 1.0);
      slope[k] = lane::select(theta > V(0), smaller, V(1) - smaller);
    }
  };

  const Transform* transforms;
  Vector<V, size> multiples;

  static constexpr int position(int effect, int bend) {
    return triangle_size(effect - 1) - 1 + bend;
  }

  NADIR_INLINE Bends bends_at(const Effects& theta) const {
    Bends bends;
    for (int k = 0; k + 1 < effects; ++k) bends.set(k, transforms[k], theta[k]);
    return bends;
  }

  NADIR_INLINE Effects sheared(Effects theta, const Bends& bends) const {
    for (int k = first_sheared; k < effects; ++k) {
      for (int j = 0; j < k; ++j) theta[k] += multiples[position(k, j)] * bends.value[j];
    }
    return theta;
  }

  /// Also gives the bends there.
  NADIR_INLINE Effects theta(Effects z, Bends& bends) const {
    for (int k = 0; k < effects; ++k) {
      for (int j = 0; k >= first_sheared && j < k; ++j)
        z[k] -= multiples[position(k, j)] * bends.value[j];
      if (k + 1 < effects) bends.set(k, transforms[k], z[k]);
    }
    return z;
  }

  /// From a gradient in theta to the one in the sheared coordinates.
  NADIR_INLINE Effects pulled(Effects gradient, const Bends& bends) const {
    for (int k = effects - 1; k >= first_sheared; --k) {
      for (int j = 0; j < k; ++j)
        gradient[j] -= multiples[position(k, j)] * bends.slope[j] * gradient[k];
    }
    return gradient;
  }
};

}  // namespace nadir
