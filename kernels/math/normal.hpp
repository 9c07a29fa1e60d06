// The normal distribution function on the log scale, good however far into the tail.
#pragma once

#include "kernels/math/lane.hpp"

namespace nadir::lane {

inline constexpr double log_root_two_pi = 0.91893853320467274;

/// phi(a) / Phi(-a) for a >= 0: a, plus a rational function fitted to the whole range. Relative
/// error: 1.2e-7 (float), 6.5e-16 (double), before rounding.
template <class V>
NADIR_INLINE V normal_hazard(V a) {
  const V x = lane::min(a, V(1e8));
  if constexpr (sizeof(Real<V>) == 4) {
    return a + polynomial(x, 1.0, 8.359428998, 31.26963707, 57.9650837) /
                   polynomial(x, 1.0, 8.35226243, 33.47277427, 72.27644892, 72.64846741);
  } else {
    return a + polynomial(x, 1.0, 25.0074877248399881, 308.151333765443934, 2405.18821504289595,
                          12924.9290350213185, 48962.1898172069333, 128455.886815979145,
                          216480.191509403671, 185888.847009075783) /
                   polynomial(x, 1.0, 25.0074877321233687, 310.151332481010151, 2455.20328541939242,
                              13535.2276896258638, 53622.6324754338931, 152496.656001104297,
                              301055.601422522524, 377422.355532448584, 232977.119925752674);
  }
}

/// Phi(z) = exp(exponent) / divisor, a form that cannot underflow.
template <class V>
struct NormalCdf {
  V exponent;
  V divisor;
  V slope;  ///< of log Phi

  NADIR_INLINE V log() const { return exponent - lane::log(divisor); }
  NADIR_INLINE V value() const { return lane::exp(exponent) / divisor; }
};

template <class V>
NADIR_INLINE NormalCdf<V> normal_cdf(V z) {
  const V hazard = normal_hazard(lane::abs(z));
  const V log_bell = V(-0.5) * z * z - V(log_root_two_pi);
  const Mask<V> upper = z > V(0);
  if (!lane::any<V>(upper)) return {log_bell, hazard, hazard};
  const V bell = lane::exp(log_bell);
  const V divisor = lane::select(upper, V(1) + bell / (hazard - bell), hazard);
  return {lane::select(upper, V(0), log_bell), divisor,
          lane::select(upper, bell * divisor, hazard)};
}

/// The slope of log Phi, with no division or exponential: within 0.002 from -4 upwards, and 3%
/// below.
template <class V>
NADIR_INLINE V rough_cdf_slope(V z) {
  const V x = lane::clamp(z, V(-4), V(3.5));
  return lane::max(V(-4) - z, V(0)) +
         (V(3.5) - x) * polynomial(x, -2.36430348e-5, -1.07010270e-4, 6.84278732e-4, 4.75800128e-3,
                                   -8.05035971e-4, -0.116283517, 0.227523766);
}

}  // namespace nadir::lane
