// Forward-mode derivatives over lanes.
#pragma once

#include "kernels/math/triangular.hpp"

namespace nadir {

/// A value with its derivatives in n variables. Once a formula is inlined `depends` is a constant,
/// so no work is done on a derivative that is always 0.
template <class V, int n>
struct Dual {
  V value;
  unsigned depends = 0;  ///< a bit for each variable
  Vector<V, n> slope = filled<V, n>(V(0));

  NADIR_INLINE Dual() : value(0) {}
  NADIR_INLINE Dual(double constant) : value(static_cast<lane::Real<V>>(constant)) {}
  NADIR_INLINE static Dual constant(V value) {
    Dual result;
    result.value = value;
    return result;
  }
  NADIR_INLINE static Dual variable(V value, int k) {
    Dual result = constant(value);
    result.depends = 1U << static_cast<unsigned>(k);
    result.slope[k] = V(1);
    return result;
  }

  // clang-format off
  NADIR_INLINE friend Dual operator-(const Dual& a) { return chain(-a.value, V(-1), a); }
  NADIR_INLINE friend Dual operator+(const Dual& a, const Dual& b) { return chain(a.value + b.value, V(1), a, V(1), b); }
  NADIR_INLINE friend Dual operator-(const Dual& a, const Dual& b) { return chain(a.value - b.value, V(1), a, V(-1), b); }
  NADIR_INLINE friend Dual operator*(const Dual& a, const Dual& b) { return chain(a.value * b.value, b.value, a, a.value, b); }
  // clang-format on
  NADIR_INLINE friend Dual operator/(const Dual& a, const Dual& b) {
    const V inverse = V(1) / b.value;
    return chain(a.value * inverse, inverse, a, -a.value * inverse * inverse, b);
  }
  NADIR_INLINE friend Dual exp(const Dual& a) {
    const V power = lane::exp(a.value);
    return chain(power, power, a);
  }
  /// exp(a) - 1, which cancels for a small a if it is written so.
  NADIR_INLINE friend Dual expm1(const Dual& a) {
    constexpr double series_limit = sizeof(lane::Real<V>) == 4 ? 0.1 : 0.003;
    const V x = a.value;
    const V power = lane::exp(x);
    const V series = x * lane::polynomial(x, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0);
    return chain(lane::select(lane::abs(x) < V(series_limit), series, power - V(1)), power, a);
  }

 private:
  /// A function of a and b, from its value and its derivatives in each.
  NADIR_INLINE static Dual chain(V value, V by_a, const Dual& a, V by_b = V(0),
                                 const Dual& b = {}) {
    Dual result = constant(value);
    result.depends = a.depends | b.depends;
    unrolled<n>([&](int k) NADIR_INLINE_LAMBDA {
      const unsigned bit = 1U << static_cast<unsigned>(k);
      if ((a.depends & bit) != 0) result.slope[k] = by_a * a.slope[k];
      if ((b.depends & bit) == 0) return;
      result.slope[k] =
          (a.depends & bit) != 0 ? result.slope[k] + by_b * b.slope[k] : by_b * b.slope[k];
    });
    return result;
  }
};

}  // namespace nadir
