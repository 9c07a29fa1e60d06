// Sorts a column of draws once, and gives its quantiles and the normal scores of its ranks.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "host/core/statistics.hpp"

namespace nadir {

/// Blom's normal scores for `count` values. Tied values share a mean rank, so there is an entry for
/// every half rank: the values in sorted places `first` to `last` take entry `first + last`.
inline std::vector<float> normal_score_table(std::size_t count) {
  if (count == 0) return {};
  std::vector<float> table(2 * count - 1);
  for (std::size_t entry = 0; entry + 1 < count; ++entry) {
    const double rank = 1 + static_cast<double>(entry) / 2;
    const double probability = (rank - 0.375) / (static_cast<double>(count) + 0.25);
    table[entry] = static_cast<float>(normal_quantile(probability));
    table[table.size() - 1 - entry] = -table[entry];
  }
  return table;
}

/// Keeps its memory from one column to the next.
class RankedColumn {
 public:
  /// The values must be finite.
  /// A radix sort on the bits in which the keys differ, several times as fast as std::sort.
  void sort(std::span<const float> values) {
    const auto count = static_cast<std::uint32_t>(values.size());
    sorted_.resize(count);
    spare_.resize(count);
    std::uint32_t lowest = ~0U;
    std::uint32_t highest = 0;
    Entry* from = spare_.data();
    Entry* to = sorted_.data();
#pragma omp simd reduction(min : lowest) reduction(max : highest)
    for (std::size_t position = 0; position < values.size(); ++position) {
      const std::uint32_t key = ordering_key(values[position]);
      from[position].key = key;
      from[position].position = static_cast<std::uint32_t>(position);
      lowest = key < lowest ? key : lowest;
      highest = key > highest ? key : highest;
    }

    const unsigned bits = (std::bit_width(highest - lowest) + radix_passes - 1) / radix_passes;
    const std::size_t buckets = std::size_t{1} << bits;
    const auto digit = [=](const Entry& entry, unsigned pass) {
      return ((entry.key - lowest) >> (pass * bits)) & (buckets - 1);
    };
    counts_.assign(radix_passes * buckets, 0);
    for (const Entry entry : spare_) {
#pragma GCC unroll 3
      for (unsigned pass = 0; pass < radix_passes; ++pass) {
        ++counts_[pass * buckets + digit(entry, pass)];
      }
    }
    for (unsigned pass = 0; pass < radix_passes; ++pass) {
      std::uint32_t* next = &counts_[pass * buckets];
      std::exclusive_scan(next, next + buckets, next, 0U);
      for (const Entry entry : std::span(from, count)) to[next[digit(entry, pass)]++] = entry;
      std::swap(from, to);
    }
  }

  /// The value in a sorted place, counted from 0.
  float at(std::size_t place) const { return value_of_key(sorted_[place].key); }
  /// Interpolated between neighbours, as in NumPy and R.
  double quantile(double probability) const {
    const double place = probability * static_cast<double>(sorted_.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    const double low = at(below);
    const double high = at(std::min(below + 1, sorted_.size() - 1));
    return low + (place - static_cast<double>(below)) * (high - low);
  }

  /// Drops the values whose position in the column was `count` or later.
  void keep_first(std::size_t count) {
    if (count == sorted_.size()) return;
    std::erase_if(sorted_, [&](const Entry& entry) { return entry.position >= count; });
  }

  /// The normal score of each value, by its position in the column.
  void scores(std::span<const float> table, std::span<float> out) const {
    const std::span<const Entry> sorted = sorted_;
    for (std::size_t place = 0; place < sorted.size(); ++place) {
      const std::size_t first = place;
      while (place + 1 < sorted.size() && sorted[place + 1].key == sorted[first].key) ++place;
      const float score = table[first + place];
      out[sorted[place].position] = score;
      for (std::size_t tied = first; tied < place; ++tied) out[sorted[tied].position] = score;
    }
  }

  /// The same for each value's distance from the median, of an even number of values. This uses
  /// up the sorted order.
  /// The distances fall and then rise along the sorted values, so one merge orders them. It works
  /// from both ends at once, which gives the processor two independent chains of comparisons.
  void folded_scores(std::span<const float> table, std::span<float> out) {
    const auto count = static_cast<std::uint32_t>(sorted_.size());
    const std::uint32_t half = count / 2;
    const double median = quantile(0.5);
    Entry* distances = spare_.data();
#pragma omp simd
    for (std::size_t place = 0; place < sorted_.size(); ++place) {
      const auto distance = static_cast<float>(std::abs(value_of_key(sorted_[place].key) - median));
      distances[place].key = std::bit_cast<std::uint32_t>(distance);
      distances[place].position = sorted_[place].position;
    }
    const Entry* near_left = distances + half;  // one past the next to take
    const Entry* near_right = distances + half;
    const Entry* far_left = distances;
    const Entry* far_right = distances + count - 1;
    const auto take = [](bool left, const Entry* a, const Entry* b) { return b[(a - b) * left]; };
    for (std::uint32_t step = 0; step < half; ++step) {
      const bool nearest_is_left = near_left[-1].key <= near_right->key;
      const bool farthest_is_left = far_left->key > far_right->key;
      sorted_[step] = take(nearest_is_left, near_left - 1, near_right);
      sorted_[count - 1 - step] = take(farthest_is_left, far_left, far_right);
      near_left -= static_cast<int>(nearest_is_left);
      near_right += static_cast<int>(!nearest_is_left);
      far_left += static_cast<int>(farthest_is_left);
      far_right -= static_cast<int>(!farthest_is_left);
    }
    scores(table, out);
  }

 private:
  struct Entry {
    std::uint32_t key;  ///< orders as the value does
    std::uint32_t position;
  };

  static constexpr std::uint32_t float_sign_bit = 0x80000000U;
  static constexpr unsigned radix_passes = 3;

  /// An integer that orders as the float does. Adding zero turns -0 into +0.
  static std::uint32_t ordering_key(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value + 0.0F);
    return bits ^ ((0U - (bits >> 31U)) | float_sign_bit);
  }

  static float value_of_key(std::uint32_t key) {
    return std::bit_cast<float>(key ^ (((key >> 31U) - 1U) | float_sign_bit));
  }

  std::vector<Entry> sorted_;
  std::vector<Entry> spare_;
  std::vector<std::uint32_t> counts_;
};

}  // namespace nadir
