// Philox for a whole register of items. Compilers vectorise Random123's with three multiplications
// for each one that it needs; tests/lanes checks that the two give the same words.
#pragma once

#include <xsimd/xsimd.hpp>

#include "kernels/math/philox.hpp"

#ifdef __SSE2__
namespace nadir {

/// The full products of the low halves of each 64-bit lane.
NADIR_INLINE __m128i multiply_low_halves(__m128i a, __m128i b) { return _mm_mul_epu32(a, b); }
#ifdef __AVX2__
NADIR_INLINE __m256i multiply_low_halves(__m256i a, __m256i b) { return _mm256_mul_epu32(a, b); }
#endif
#ifdef __AVX512F__
NADIR_INLINE __m512i multiply_low_halves(__m512i a, __m512i b) { return _mm512_mul_epu32(a, b); }
#endif

template <class Arch>
struct PhiloxLanes<xsimd::batch<float, Arch>> {
  static constexpr int size = xsimd::batch<float, Arch>::size;

  NADIR_INLINE static LaneWords<size> words(RandomKey key, RandomWords counter) {
    std::array<std::uint64_t, size / 2> items;
    for (std::uint32_t i = 0; i < size / 2; ++i) items[i] = counter[0] + 2 * i;
    Counter even{Wide::load_unaligned(items.data()), Wide(counter[1]), Wide(counter[2]),
                 Wide(counter[3])};
    Counter odd = even;
    odd[0] += Wide(1);
#pragma GCC unroll 10
    for (int round = 0; round < philox_rounds; ++round) {
      even = mixed(even, key);
      odd = mixed(odd, key);
      key = {key[0] + PHILOX_W32_0, key[1] + PHILOX_W32_1};
    }
    LaneWords<size> result;
    for (int word = 0; word < 4; ++word) {
      const Wide both = (even[word] & Wide(0xffffffffU)) | (odd[word] << 32);
      xsimd::bitwise_cast<xsimd::batch<std::uint32_t, Arch>>(both).store_unaligned(
          result[word].data());
    }
    return result;
  }

 private:
  /// A word lies in the low half of a lane, and the high half is ignored.
  using Wide = xsimd::batch<std::uint64_t, Arch>;
  using Counter = std::array<Wide, 4>;

  NADIR_INLINE static Counter mixed(const Counter& x, RandomKey key) {
    const Wide first = multiply_low_halves(x[0], Wide(PHILOX_M4x32_0));
    const Wide second = multiply_low_halves(x[2], Wide(PHILOX_M4x32_1));
    return {(second >> 32) ^ x[1] ^ Wide(key[0]), second, (first >> 32) ^ x[3] ^ Wide(key[1]),
            first};
  }
};

}  // namespace nadir
#endif
