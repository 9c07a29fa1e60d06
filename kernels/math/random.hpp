// Random numbers in lanes. Each is a pure function of (key, chain, iteration, move, item), so
// nothing depends on threads, batching or the order of calls.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/math/lane.hpp"
#include "kernels/math/philox.hpp"

namespace nadir {

/// The numbers of one iteration of one chain. Give each use its own `move`.
struct RandomStream {
  RandomKey key{};
  std::uint32_t chain = 0;
  std::uint32_t iteration = 0;

  /// Four numbers in (0, 1) for each of the items first, first + 1, ...
  template <class V>
  NADIR_INLINE std::array<V, 4> uniforms(std::uint32_t move, int first = 0) const {
    using Real = lane::Real<V>;
    constexpr unsigned bits = sizeof(Real) == 4 ? 23 : 31;
    constexpr Real step = Real(1) / static_cast<Real>(1U << bits);
    const auto words =
        PhiloxLanes<V>::words(key, {static_cast<std::uint32_t>(first), iteration, move, chain});
    std::array<V, 4> values;
    for (int word = 0; word < 4; ++word) {
      const V top = lane::generate<V>(
          [&](int i) { return static_cast<std::int32_t>(words[word][i] >> (32 - bits)); });
      values[word] = (top + V(0.5)) * V(step);
    }
    return values;
  }

  /// Four standard normals for each item.
  template <class V>
  NADIR_INLINE std::array<V, 4> normals(std::uint32_t move, int first = 0) const {
    const std::array<V, 4> u = uniforms<V>(move, first);
    const std::array<V, 2> a = normal_pair(u[0], u[1]);
    const std::array<V, 2> b = normal_pair(u[2], u[3]);
    return {a[0], a[1], b[0], b[1]};
  }

  /// Any number of them.
  template <class V, std::size_t count>
  NADIR_INLINE std::array<V, count> normal_vector(std::uint32_t move, int first = 0) const {
    std::array<V, count> values;
    for (std::uint32_t at = 0; at < count; at += 4) {
      const std::array<V, 4> four = normals<V>(move + (at << 24U), first);
      for (std::uint32_t i = 0; i < 4 && at + i < count; ++i) values[at + i] = four[i];
    }
    return values;
  }

  /// Box-Muller.
  template <class V>
  NADIR_INLINE static std::array<V, 2> normal_pair(V for_radius, V for_angle) {
    return on_circle(lane::sqrt(V(-2) * lane::log(for_radius)), for_angle);
  }

  /// The angle is doubled twice from one small enough for a short Taylor series.
  template <class V>
  NADIR_INLINE static std::array<V, 2> on_circle(V radius, V for_angle) {
    const V angle = (for_angle - V(0.5)) * V(std::numbers::pi / 2);
    const V square = angle * angle;
    constexpr int terms = sizeof(lane::Real<V>) == 4 ? 4 : 6;
    V sine(1);
    V cosine(1);
    for (int n = 2 * terms; n > 0; n -= 2) {
      sine = V(1) - square * V(lane::Real<V>(1) / static_cast<lane::Real<V>>(n * (n + 1))) * sine;
      cosine =
          V(1) - square * V(lane::Real<V>(1) / static_cast<lane::Real<V>>(n * (n - 1))) * cosine;
    }
    sine *= angle;
    for (int doubling = 0; doubling < 2; ++doubling) {
      const V doubled_sine = V(2) * sine * cosine;
      cosine = (cosine - sine) * (cosine + sine);
      sine = doubled_sine;
    }
    return {radius * sine, radius * cosine};
  }
};

}  // namespace nadir
