// Philox4x32-10 (Salmon et al. 2011) from Random123: random words as a function of a counter.
#pragma once

#define R123_USE_SSE 0
#define R123_USE_AES_NI 0
#include <Random123/philox.h>

#include <array>
#include <cstdint>

#include "kernels/math/portable.hpp"

namespace nadir {

using RandomKey = std::array<std::uint32_t, 2>;
using RandomWords = std::array<std::uint32_t, 4>;

NADIR_INLINE RandomWords philox(RandomKey key, std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                std::uint32_t d) {
  const philox4x32_ctr_t words = philox4x32_R(10, {{a, b, c, d}}, {{key[0], key[1]}});
  return {words.v[0], words.v[1], words.v[2], words.v[3]};
}

}  // namespace nadir
