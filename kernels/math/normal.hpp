// The normal distribution function on the log scale, good however far into the tail.
#pragma once

#include "kernels/math/lane.hpp"

namespace nadir::lane {

inline constexpr double log_root_two_pi = 0.91893853320467274;

/// Phi(-a) exp(a^2 / 2) for a >= 0, as t P(2 t - 1) with t = 4 / (4 + a). P is a Chebyshev fit on
/// the whole range, with absolute error 1.1e-8 (float) and 2.3e-16 (double); P is 0.1 to 0.5.
template <class V>
NADIR_INLINE V scaled_normal_tail(V a) {
  const V t = V(4) / (V(4) + a);
  const V u = t + t - V(1);
  if constexpr (sizeof(Real<V>) == 4) {
    return t * polynomial(u, 4.065407891e-5, 3.233503077e-5, -0.0003939380203, -0.0008690491151,
                          0.001880313883, 0.01509882836, 0.04663104608, 0.09678438987, 0.1519741489,
                          0.1888212818);
  } else {
    return t * polynomial(u, 3.11810172054409818e-10, 1.68962473091690957e-9,
                          -4.85257534122241575e-9, -1.41547457901228711e-8, 4.04671395943667477e-8,
                          5.87256642653341317e-8, -2.5663007093870759e-7, -1.50004377720712027e-7,
                          1.48063248159946194e-6, 1.75301450206702711e-7, -8.78635543679683068e-6,
                          -4.75763118693066968e-7, 0.00005777377036357227, 0.0000333358034567332343,
                          -0.000407704618719916199, -0.000869923057892799394,
                          0.00188504724194808779, 0.0150991437205732344, 0.046630464489907818,
                          0.0967843501856074481, 0.151974160492973053, 0.188821282603937651);
  }
}

/// Phi(z) = factor * exp(exponent), a form that cannot underflow.
template <class V>
struct NormalCdf {
  V factor;
  V exponent;
  V slope;  ///< of log Phi

  NADIR_INLINE V log() const { return lane::log(factor) + exponent; }
  NADIR_INLINE V value() const { return factor * lane::exp(exponent); }
};

template <class V>
NADIR_INLINE NormalCdf<V> normal_cdf(V z) {
  const V one_over_root_two_pi(0.3989422804014327);
  const V tail = scaled_normal_tail(lane::abs(z));
  const V exponent = V(-0.5) * z * z;
  const Mask<V> upper = z > V(0);
  if (!lane::any<V>(upper)) return {tail, exponent, one_over_root_two_pi / tail};
  const V bell = lane::select(upper, lane::exp(exponent), V(1));
  const V factor = lane::select(upper, V(1) - bell * tail, tail);
  return {factor, lane::select(upper, V(0), exponent), one_over_root_two_pi * bell / factor};
}

}  // namespace nadir::lane
