#include "host/diagnostics/memory_draws.hpp"

#include <algorithm>

#include "host/core/parallel.hpp"

namespace nadir {
namespace {

constexpr std::size_t transpose_columns = 64;  // of one task
constexpr std::size_t transpose_draws = 32;    // so that a tile stays in the first-level cache

}  // namespace

void MemoryDraws::start(const DrawLayout& layout, std::size_t chains) {
  layout_ = layout;
  chains_ = chains;
  clear();
}

void MemoryDraws::clear() {
  draws_ = 0;
  segments_.clear();
}

void MemoryDraws::append(const DrawWindow& window) { append_part(window, 0, window.draws); }

void MemoryDraws::append_part(const DrawWindow& window, std::size_t first, std::size_t count) {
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

void MemoryDraws::copy_column(std::size_t column, float* out, std::size_t stride) const {
  for (const Segment& segment : segments_) {
    const float* values = segment.values.get() + column * chains_ * segment.draws;
    for (std::size_t chain = 0; chain < chains_; ++chain) {
      std::copy_n(values + chain * segment.draws, segment.draws, out + chain * stride);
    }
    out += segment.draws;
  }
}

void MemoryDraws::read(std::size_t first, std::size_t count, std::span<float> out) const {
  for (std::size_t index = 0; index < count; ++index) {
    copy_column(first + index, out.data() + index * chains_ * draws_, draws_);
  }
}

}  // namespace nadir
