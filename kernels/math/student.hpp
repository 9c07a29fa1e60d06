// Student's t with 4 degrees of freedom, which needs no special function.
#pragma once

#include "kernels/math/lane.hpp"

namespace nadir::lane {

/// The density is this times (1 + z^2 / 4)^(-5/2).
inline constexpr double student_peak = 0.375;

template <class V>
struct StudentCdf {
  V value;
  V density;
};

/// With u = z / sqrt(4 + z^2) it is (1 + u)^2 (2 - u) / 4.
template <class V>
NADIR_INLINE StudentCdf<V> student_cdf(V z) {
  const V inverse_root = lane::inverse_sqrt(V(4) + z * z);
  const V inverse = inverse_root * inverse_root;
  const V u = lane::abs(z) * inverse_root;
  // (1 - u) / 2, in a form that does not cancel in the tail.
  const V half_gap = V(2) * inverse / (V(1) + u);
  const V tail = half_gap * half_gap * (V(2) + u);
  return {lane::select(z > V(0), V(1) - tail, tail), V(12) * inverse * inverse * inverse_root};
}

/// Standard normal numbers times this, made from two uniform ones, are a multivariate t.
template <class V>
NADIR_INLINE V student_spread(V one, V other) {
  return lane::inverse_sqrt(V(-0.5) * lane::log(one * other));
}

/// Its density in n dimensions, at this squared distance and relative to its peak.
template <int n, class V>
NADIR_INLINE V student_kernel(V squared) {
  const V root = lane::inverse_sqrt(V(1) + V(0.25) * squared);
  V power(1);
  for (int i = 0; i < n + 4; ++i) power *= root;
  return power;
}

}  // namespace nadir::lane
