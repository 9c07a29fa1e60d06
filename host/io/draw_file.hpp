// draws.nc: a fit's draws as ArviZ's InferenceData.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/diagnostics/memory_draws.hpp"
#include "host/io/netcdf.hpp"

namespace nadir {

/// For a NetcdfReader of the file.
inline constexpr const char* draws_format = "nadir draws";
inline constexpr int draws_format_version = 1;

/// Holds the latest draws in memory, and moves them to the file whenever they fill the budget.
class DrawFile : public DrawStore {
 public:
  static constexpr std::size_t default_budget_bytes = std::size_t{64} << 20U;

  explicit DrawFile(std::filesystem::path path, std::size_t budget_bytes = default_budget_bytes);

  void start(const DrawLayout& layout, std::size_t chains) override;
  void append(const DrawWindow& window) override;

  const DrawLayout& layout() const override { return held_.layout(); }
  std::size_t chains() const override { return held_.chains(); }
  std::size_t draws() const override { return written_ + held_.draws(); }
  void read(std::size_t first, std::size_t count, std::span<float> out) const override;
  void flush_during(const std::function<void()>& reads) override;

  /// Adds the next visit's values, as [chain][draw], to `posterior_predictive`. No draw may follow.
  void append_predictive(std::span<const float> values);

  /// Completes the file, with the cohort's visits as `observed_data`. No read may follow.
  void close(const Cohort& observed);
  /// The same without observed data.
  void close() override;

 private:
  /// Where a column lies in the file.
  struct Place {
    std::size_t variable;
    std::size_t element;
  };

  void create_file();
  void write_held();
  void write_remaining();
  void read_written(std::size_t column, std::span<float> out) const;

  std::filesystem::path path_;
  std::size_t budget_bytes_;
  MemoryDraws held_;
  std::vector<Place> places_;
  std::size_t chunk_draws_ = 0;  ///< a chunk is this many draws of every chain, of one column
  std::size_t written_ = 0;
  std::size_t predicted_ = 0;  ///< visits
  bool flushed_ = false;
  std::unique_ptr<NetcdfWriter> file_;
};

}  // namespace nadir
