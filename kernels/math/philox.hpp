// Philox4x32-10 (Salmon et al. 2011) from Random123: random words as a function of a counter.
#pragma once

#define R123_USE_SSE 0
#define R123_USE_AES_NI 0
#include <Random123/philox.h>

#include <array>
#include <cstdint>

#include "kernels/math/lane.hpp"

namespace nadir {

using RandomKey = std::array<std::uint32_t, 2>;
using RandomWords = std::array<std::uint32_t, 4>;

inline constexpr int philox_rounds = 10;

NADIR_INLINE RandomWords philox(RandomKey key, std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                std::uint32_t d) {
  const philox4x32_ctr_t words = philox4x32_R(philox_rounds, {{a, b, c, d}}, {{key[0], key[1]}});
  return {words.v[0], words.v[1], words.v[2], words.v[3]};
}

template <int lanes>
using LaneWords = std::array<std::array<std::uint32_t, lanes>, 4>;

/// The words of each lane, whose counters differ by 0, 1, ... in their first word.
template <class V>
struct PhiloxLanes {
  NADIR_INLINE static LaneWords<lane::size<V>> words(RandomKey key, RandomWords counter) {
    LaneWords<lane::size<V>> result;
    for (int i = 0; i < lane::size<V>; ++i) {
      const RandomWords own = philox(key, counter[0] + i, counter[1], counter[2], counter[3]);
      for (int word = 0; word < 4; ++word) result[word][i] = own[word];
    }
    return result;
  }
};

}  // namespace nadir
