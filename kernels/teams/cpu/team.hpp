// The team of one CPU thread.
#pragma once

#include "kernels/teams/team.hpp"

namespace nadir {

/// V is a SIMD batch, or a scalar for host code and tests.
template <class V>
struct CpuTeam {
  using Lane = V;
  using Real = lane::Real<V>;
  static constexpr int width = lane::size<V>;

  template <class Body>
  NADIR_INLINE void each(int count, Body&& body) {
    for (int first = 0; first < count; first += width) body(first);
  }

  template <std::size_t count>
  NADIR_INLINE std::array<double, count> sum(const lane::Totals<V, count>& totals) {
    std::array<double, count> sums;
    for (std::size_t i = 0; i < count; ++i) sums[i] = totals[i].own_sum();
    return sums;
  }

  NADIR_INLINE void sync() {}
  NADIR_INLINE bool leader() const { return true; }
};

}  // namespace nadir
