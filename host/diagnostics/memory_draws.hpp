// A fit's draws, kept in memory.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "host/diagnostics/draws.hpp"

namespace nadir {

class MemoryDraws : public DrawStore {
 public:
  void start(const DrawLayout& layout, std::size_t chains) override;
  void append(const DrawWindow& window) override;

  const DrawLayout& layout() const override { return layout_; }
  std::size_t chains() const override { return chains_; }
  std::size_t draws() const override { return draws_; }
  void read(std::size_t first, std::size_t count, std::span<float> out) const override;

  /// Appends only the window's draws `first` to `first + count - 1`.
  void append_part(const DrawWindow& window, std::size_t first, std::size_t count);
  /// Copies each chain's draws of one column to out[chain * stride + draw].
  void copy_column(std::size_t column, float* out, std::size_t stride) const;
  /// Forgets the draws and keeps the layout.
  void clear();

 private:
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
