// A fit's draws, kept in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "host/core/parallel.hpp"
#include "host/diagnostics/draws.hpp"

namespace nadir {

class MemoryDraws : public DrawStore {
 public:
  void start(const DrawLayout& layout, std::size_t chains) override {
    layout_ = layout;
    chains_ = chains;
    clear();
  }

  void append(const DrawWindow& window) override { append_part(window, 0, window.draws); }

  const DrawLayout& layout() const override { return layout_; }
  std::size_t chains() const override { return chains_; }
  std::size_t draws() const override { return draws_; }
  void read(std::size_t first, std::size_t count, std::span<float> out) const override {
    for (std::size_t index = 0; index < count; ++index) {
      copy_column(first + index, out.data() + index * chains_ * draws_, draws_);
    }
  }

  /// Appends only the window's draws `first` to `first + count - 1`.
  void append_part(const DrawWindow& window, std::size_t first, std::size_t count) {
    const std::size_t columns = window.columns;
    // NOLINTNEXTLINE(*-avoid-c-arrays)
    Segment segment{std::make_unique_for_overwrite<float[]>(columns * chains_ * count), count};
    parallel_for((columns + transpose_columns - 1) / transpose_columns, [&](std::size_t task) {
      const std::size_t last_column = std::min(columns, (task + 1) * transpose_columns);
      for (std::size_t chain = 0; chain < chains_; ++chain) {
        const float* rows = window.values + (chain * window.draws + first) * columns;
        for (std::size_t tile = 0; tile < count; tile += transpose_draws) {
          const std::size_t last_draw = std::min(count, tile + transpose_draws);
          for (std::size_t column = task * transpose_columns; column < last_column; ++column) {
            float* out = &segment.values[(column * chains_ + chain) * count];
            for (std::size_t draw = tile; draw < last_draw; ++draw) {
              out[draw] = rows[draw * columns + column];
            }
          }
        }
      }
    });
    segments_.push_back(std::move(segment));
    draws_ += count;
  }

  /// Copies each chain's draws of one column to out[chain * stride + draw].
  void copy_column(std::size_t column, float* out, std::size_t stride) const {
    for (const Segment& segment : segments_) {
      const float* values = segment.values.get() + column * chains_ * segment.draws;
      for (std::size_t chain = 0; chain < chains_; ++chain) {
        std::copy_n(values + chain * segment.draws, segment.draws, out + chain * stride);
      }
      out += segment.draws;
    }
  }

  /// Forgets the draws and keeps the layout.
  void clear() {
    draws_ = 0;
    segments_.clear();
  }

 private:
  static constexpr std::size_t transpose_columns = 64;  ///< of one task
  /// So that a tile stays in the first-level cache.
  static constexpr std::size_t transpose_draws = 32;

  /// One appended window, as values[column][chain][draw].
  struct Segment {
    std::unique_ptr<float[]> values;  // NOLINT(*-avoid-c-arrays): a vector would zero it first
    std::size_t draws = 0;
  };

  DrawLayout layout_;
  std::size_t chains_ = 0;
  std::size_t draws_ = 0;
  std::vector<Segment> segments_;
};

}  // namespace nadir
