// The lane vocabulary. A lane type is float, double, or a SIMD batch of either
// (kernels/teams/cpu/simd.hpp). Write constants as V(0.5): a bare double would drag a GPU's float
// arithmetic up to double.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>

#include "kernels/math/portable.hpp"

namespace nadir::lane {

/// The primitives of a scalar lane.
template <class V>
struct Ops {
  using Real = V;
  static constexpr int size = 1;

  NADIR_INLINE static V load(const Real* from) { return *from; }
  NADIR_INLINE static void store(Real* to, V x) { *to = x; }
  NADIR_INLINE static V select(bool mask, V yes, V no) { return mask ? yes : no; }
  NADIR_INLINE static bool any(bool mask) { return mask; }
  NADIR_INLINE static V abs(V x) { return std::fabs(x); }
  NADIR_INLINE static V sqrt(V x) { return std::sqrt(x); }
  NADIR_INLINE static V inverse_sqrt(V x) { return V(1) / std::sqrt(x); }
  NADIR_INLINE static V log(V x) { return std::log(x); }
  NADIR_INLINE static V exp2(V x) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(V) == 4) {
      // The hardware instruction alone: exp2f adds a rescaling for denormal results.
      asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
      return x;
    }
#endif
    return std::exp2(x);
  }
};

template <class V>
using Real = typename Ops<V>::Real;
template <class V>
using Mask = decltype(V() < V());
template <class V>
inline constexpr int size = Ops<V>::size;

// clang-format off
template <class V> NADIR_INLINE V load(const Real<V>* from) { return Ops<V>::load(from); }
template <class V> NADIR_INLINE void store(Real<V>* to, V x) { Ops<V>::store(to, x); }
template <class V> NADIR_INLINE V select(Mask<V> mask, V yes, V no) { return Ops<V>::select(mask, yes, no); }
template <class V> NADIR_INLINE bool any(Mask<V> mask) { return Ops<V>::any(mask); }
template <class V> NADIR_INLINE V abs(V x) { return Ops<V>::abs(x); }
template <class V> NADIR_INLINE V sqrt(V x) { return Ops<V>::sqrt(x); }
template <class V> NADIR_INLINE V inverse_sqrt(V x) { return Ops<V>::inverse_sqrt(x); }
template <class V> NADIR_INLINE V log(V x) { return Ops<V>::log(x); }
template <class V> NADIR_INLINE V exp2(V x) { return Ops<V>::exp2(x); }
template <class V> NADIR_INLINE V exp(V x) { return Ops<V>::exp2(x * V(std::numbers::log2e)); }
template <class V> NADIR_INLINE V square(V x) { return x * x; }
/// A NaN in `x` stays NaN.
template <class V> NADIR_INLINE V min(V x, V most) { return Ops<V>::select(most < x, most, x); }
template <class V> NADIR_INLINE V max(V x, V least) { return Ops<V>::select(x < least, least, x); }
template <class V> NADIR_INLINE V clamp(V x, V least, V most) { return lane::min(lane::max(x, least), most); }
/// `x` where the mask holds and 0 elsewhere, even where `x` is NaN.
template <class V> NADIR_INLINE V where(Mask<V> mask, V x) { return Ops<V>::select(mask, x, V(0)); }
// clang-format on

template <class V>
NADIR_INLINE Mask<V> finite(V x) {
  return lane::abs(x) <= V(std::numeric_limits<Real<V>>::max());
}

/// False only for NaN.
template <class V>
NADIR_INLINE Mask<V> is_number(V x) {
  return x == x;  // NOLINT(misc-redundant-expression)
}

/// The lanes one by one, for gathering and scattering.
template <class V>
using Elements = std::array<Real<V>, size<V>>;

template <class V>
NADIR_INLINE Elements<V> elements(V x) {
  Elements<V> values;
  lane::store(values.data(), x);
  return values;
}

/// The lanes element(0), element(1), ...
template <class V, class Element>
NADIR_INLINE V generate(Element element) {
  Elements<V> values;
  for (int i = 0; i < size<V>; ++i) values[i] = static_cast<Real<V>>(element(i));
  return lane::load<V>(values.data());
}

/// Which of the items first, first + 1, ... are among the `count` that exist.
template <class V>
NADIR_INLINE Mask<V> below(int first, int count) {
  return generate<V>([](int i) { return i; }) < V(static_cast<Real<V>>(count - first));
}

/// Horner's rule, from the highest power down.
template <class V, class... Rest>
NADIR_INLINE V polynomial(V x, double highest, Rest... rest) {
  V sum(static_cast<Real<V>>(highest));
  ((sum = sum * x + V(static_cast<Real<V>>(rest))), ...);
  return sum;
}

/// A lane's running share of a sum over patients, in double. A team's `sum` completes it.
template <class V>
struct Total {
  std::array<double, size<V>> parts{};

  NADIR_INLINE void operator+=(V x) {
    const Elements<V> values = elements(x);
    for (int i = 0; i < size<V>; ++i) parts[i] += values[i];
  }

  /// Pairwise, in a fixed order.
  NADIR_INLINE double own_sum() const {
    std::array<double, size<V>> sums = parts;
    for (int half = size<V> / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) sums[i] += sums[i + half];
    }
    return sums[0];
  }
};

template <class V, std::size_t count>
using Totals = std::array<Total<V>, count>;

}  // namespace nadir::lane
