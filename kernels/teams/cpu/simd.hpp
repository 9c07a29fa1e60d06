// xsimd batches as lanes.
#pragma once

#include <xsimd/xsimd.hpp>

#include "kernels/math/lane.hpp"

namespace nadir::lane {

template <class T, class Arch>
struct Ops<xsimd::batch<T, Arch>> {
  using V = xsimd::batch<T, Arch>;
  using Real = T;
  static constexpr int size = V::size;

  NADIR_INLINE static V load(const T* from) { return V::load_unaligned(from); }
  NADIR_INLINE static void store(T* to, V x) { x.store_unaligned(to); }
  NADIR_INLINE static V select(xsimd::batch_bool<T, Arch> mask, V yes, V no) {
    return xsimd::select(mask, yes, no);
  }
  NADIR_INLINE static bool any(xsimd::batch_bool<T, Arch> mask) { return xsimd::any(mask); }
  NADIR_INLINE static V abs(V x) { return xsimd::abs(x); }
  NADIR_INLINE static V sqrt(V x) { return xsimd::sqrt(x); }

  /// For a positive, finite x. A division and a root would be half of a Student visit's cost.
  NADIR_INLINE static V inverse_sqrt(V x) {
#ifdef __AVX512F__
    if constexpr (sizeof(T) == 4 && std::is_base_of_v<xsimd::avx512f, Arch>) {
      const V guess = _mm512_rsqrt14_ps(x);
      return guess + V(0.5) * guess * (V(1) - x * guess * guess);
    }
#endif
    return V(1) / xsimd::sqrt(x);
  }

  /// In single precision this takes half the instructions of xsimd's, and no division. Relative
  /// error: 3e-7. It relies on denormals being read as 0.
  NADIR_INLINE static V log(V x) {
    if constexpr (sizeof(T) == 4) {
      using Bits = xsimd::batch<std::int32_t, Arch>;
      const Bits root_half(0x3f3504f3);
      const Bits shifted = xsimd::bitwise_cast<Bits>(x) - root_half;
      // x = 2^e (1 + f), with 1 + f from sqrt(1/2) to sqrt(2).
      const V e = xsimd::to_float(shifted >> 23);
      const V f = xsimd::bitwise_cast<V>((shifted & Bits(0x7fffff)) + root_half) - V(1);
      // Odd and even powers apart: samplers wait for this result, so depth counts more than work.
      const V square = f * f;
      const V rest =
          polynomial(square, -0.1415964701, -0.1658848853, -0.2500114768, -0.4999999713) +
          f * polynomial(square, 0.08787265491, 0.1483478684, 0.1997204971, 0.3333367061);
      const V usual = square * rest + (f + e * V(std::numbers::ln2));
      const V infinity(std::numeric_limits<T>::infinity());
      const V special =
          select(x == V(0), -infinity, select(x < V(0), V(std::numeric_limits<T>::quiet_NaN()), x));
      return select(x > V(0) && x < infinity, usual, special);
    } else {
      return xsimd::log(x);
    }
  }

  /// Two of these are most of a visit's cost, and xsimd's takes twice the instructions. Overflow
  /// gives infinity, underflow 0, and NaN stays NaN. Relative error: 3e-7 (float), 3e-16 (double).
  NADIR_INLINE static V exp2(V x) {
#ifdef __AVX512F__
    // With an infinite exponent, scalef gives infinity or 0 even though the fraction is NaN.
    if constexpr (std::is_base_of_v<xsimd::avx512f, Arch>) {
      const V whole = xsimd::nearbyint(x);
      if constexpr (sizeof(T) == 4) {
        return _mm512_scalef_ps(exp2_fraction(x - whole), whole);
      } else {
        return _mm512_scalef_pd(exp2_fraction(x - whole), whole);
      }
    } else
#endif
    {
      // At either end of the clamp, the exponent's bits spell 0 or infinity.
      constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
      constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
      const V bounded = lane::clamp(x, V(-bias), V(bias + 1));
      const V rounder(T(1.5) * static_cast<T>(1ULL << mantissa_bits) + bias);
      const V rounded = bounded + rounder;
      using Bits = xsimd::batch<xsimd::as_integer_t<T>, Arch>;
      const V power = xsimd::bitwise_cast<V>(xsimd::bitwise_cast<Bits>(rounded) << mantissa_bits);
      return exp2_fraction(bounded - (rounded - rounder)) * power;
    }
  }

 private:
  /// A Chebyshev fit of 2^x on [-1/2, 1/2] that is exact at 0.
  NADIR_INLINE static V exp2_fraction(V x) {
    if constexpr (sizeof(T) == 4) {
      return polynomial(x, 0.001338130254, 0.009666368515, 0.05550381014, 0.2402234904,
                        std::numbers::ln2, 1.0);
    } else {
      return polynomial(x, 4.45496059818651839e-10, 7.0725859492692237e-9, 1.01780624458457735e-7,
                        1.32154425879216897e-6, 0.0000152527338298361184, 0.000154035304417360502,
                        0.00133335581464169353, 0.00961812910760688853, 0.0555041086648215943,
                        0.240226506959100982, std::numbers::ln2, 1.0);
    }
  }
};

}  // namespace nadir::lane
