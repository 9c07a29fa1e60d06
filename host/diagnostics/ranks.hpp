// Sorts a column of draws once, and gives its quantiles and the normal scores of its ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace nadir {

/// Blom's normal scores for `count` values. Tied values share a mean rank, so there is an entry for
/// every half rank: the values in sorted places `first` to `last` take entry `first + last`.
std::vector<float> normal_score_table(std::size_t count);

/// Keeps its memory from one column to the next.
class RankedColumn {
 public:
  /// The values must be finite.
  void sort(std::span<const float> values);

  /// The value in a sorted place, counted from 0.
  float at(std::size_t place) const;
  /// Interpolated between neighbours, as in NumPy and R.
  double quantile(double probability) const;

  /// Drops the values whose position in the column was `count` or later.
  void keep_first(std::size_t count);

  /// The normal score of each value, by its position in the column.
  void scores(std::span<const float> table, std::span<float> out) const;
  /// The same for each value's distance from the median, of an even number of values. This uses
  /// up the sorted order.
  void folded_scores(std::span<const float> table, std::span<float> out);

 private:
  struct Entry {
    std::uint32_t key;  ///< orders as the value does
    std::uint32_t position;
  };

  std::vector<Entry> sorted_;
  std::vector<Entry> spare_;
  std::vector<std::uint32_t> counts_;
};

}  // namespace nadir
