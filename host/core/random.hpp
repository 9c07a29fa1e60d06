// Seeded random numbers for host code. Use Boost.Random's distributions with it: the standard
// library's differ between implementations.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <numbers>
#include <utility>

#include "kernels/math/philox.hpp"

namespace nadir {

/// A Philox key from a seed and whatever tells one use from another.
inline RandomKey derive_key(std::uint64_t seed, std::initializer_list<std::uint32_t> path) {
  RandomKey key{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)};
  for (const std::uint32_t part : path) {
    const RandomWords words = philox(key, part, 0, 0, std::numeric_limits<std::uint32_t>::max());
    key = {words[0], words[1]};
  }
  return key;
}

/// A UniformRandomBitGenerator. Streams with different paths are independent, so give each
/// replicate, patient or fold its own and results will not depend on threads or order.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(RandomKey key) : key_(key) {}
  Random(std::uint64_t seed, std::initializer_list<std::uint32_t> path)
      : key_(derive_key(seed, path)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  result_type operator()() {
    const RandomWords words = philox(key_, static_cast<std::uint32_t>(count_),
                                     static_cast<std::uint32_t>(count_ >> 32U), 0, max_word - 1);
    ++count_;
    return (static_cast<result_type>(words[0]) << 32U) | words[1];
  }

  /// In the open interval (0, 1).
  double uniform() { return (static_cast<double>((*this)() >> 12U) + 0.5) * 0x1p-52; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// In 0..count-1.
  std::size_t index(std::size_t count) { return (*this)() % count; }

 private:
  static constexpr std::uint32_t max_word = std::numeric_limits<std::uint32_t>::max();
  RandomKey key_;
  std::uint64_t count_ = 0;
};

/// Fisher and Yates; std::shuffle differs between implementations.
template <class Items>
void shuffle(Items& items, Random& random) {
  for (std::size_t count = items.size(); count > 1; --count) {
    std::swap(items[count - 1], items[random.index(count)]);
  }
}

}  // namespace nadir
