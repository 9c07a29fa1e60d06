// A team runs one chain, and each of its lanes holds a patient: SIMD lanes on one CPU thread, or
// the threads of a CUDA block.
//
// Every member runs the same code. Scalars, such as a sum or a shared parameter, are computed by
// all members alike, so all take the same branches. Memory that all can see is written by
// `leader()` alone or inside `each`; put a `sync()` between a write and any other member's use.
#pragma once

#include <array>
#include <concepts>

#include "kernels/math/lane.hpp"
#include "kernels/teams/call.hpp"

namespace nadir {

template <class T>
concept TeamLike = requires(T team, lane::Totals<typename T::Lane, 2> totals, void (*body)(int)) {
  requires std::same_as<typename T::Real, lane::Real<typename T::Lane>>;
  // The pack width of stored arrays; see packed_index.
  { T::width } -> std::convertible_to<int>;
  // Calls body(first) for lanes that cover 0..count-1, always the same member for the same item.
  // SIMD lanes run on to the end of their pack: mask them with lane::below, and pad arrays.
  team.each(1, body);
  // The same for every member, and a sync.
  { team.sum(totals) } -> std::same_as<std::array<double, 2>>;
  team.sync();
  { team.leader() } -> std::same_as<bool>;
};

template <TeamLike Team>
NADIR_INLINE double team_sum(Team& team, const lane::Total<typename Team::Lane>& total) {
  return team.sum(lane::Totals<typename Team::Lane, 1>{total})[0];
}

/// The fields of the lanes that start at patient `first`, in an array of packs.
template <class Team>
class Fields {
 public:
  using Lane = typename Team::Lane;
  using Real = typename Team::Real;

  NADIR_INLINE Fields(Real* array, int fields, int first)
      : base_(array + packed_index(first, 0, fields, Team::width)) {}
  NADIR_INLINE Fields(Reals array, int fields, int first)
      : Fields(array.as<Real>(), fields, first) {}

  NADIR_INLINE Lane operator[](int field) const {
    return lane::load<Lane>(base_ + field * Team::width);
  }
  NADIR_INLINE void set(int field, Lane value) const {
    lane::store(base_ + field * Team::width, value);
  }

  template <std::size_t count>
  NADIR_INLINE std::array<Lane, count> get(int field) const {
    std::array<Lane, count> values;
    for (int i = 0; i < static_cast<int>(count); ++i) values[i] = (*this)[field + i];
    return values;
  }
  template <std::size_t count>
  NADIR_INLINE void set(int field, const std::array<Lane, count>& values) const {
    for (int i = 0; i < static_cast<int>(count); ++i) set(field + i, values[i]);
  }

 private:
  Real* base_;
};

}  // namespace nadir
