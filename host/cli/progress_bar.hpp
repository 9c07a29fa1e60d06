// A progress bar with the time left, on standard error.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <string>
#include <string_view>

namespace nadir {

class ProgressBar {
 public:
  ~ProgressBar() { clear(); }

  /// From any thread. A task's first share is what an earlier run has done; 1 clears the line.
  void draw(std::string_view task, double share) {
    const std::scoped_lock lock(mutex_);
    if (task != task_ || share >= 1) {
      clear();
      task_ = task;
      start_ = share;
    }
    const auto now = std::chrono::steady_clock::now();
    if (std::isnan(share) || now - drawn_ < redraw_gap) return;
    drawn_ = now;

    share = std::clamp(share, 0.0, 1.0);
    const double spent = std::chrono::duration<double>(now - began_).count();
    const std::string line =
        fmt::format("\r{} [{:<{}}] {:.0f}%{}\x1b[K", task_,
                    std::string(static_cast<std::size_t>(share * bar_cells), '#'), bar_cells,
                    std::floor(100 * share),
                    share > start_ ? time_left_text(spent * (1 - share) / (share - start_)) : "");
    std::fputs(line.c_str(), stderr);
  }

 private:
  static constexpr std::chrono::milliseconds redraw_gap{100};
  static constexpr int bar_cells = 30;

  static std::string time_left_text(double seconds) {
    if (seconds < 90) return fmt::format(", {:.0f} s left", std::ceil(seconds));
    if (seconds < 90 * 60) return fmt::format(", {:.0f} min left", seconds / 60);
    return fmt::format(", {:.1f} h left", seconds / 3600);
  }

  void clear() {
    if (drawn_ != began_) std::fputs("\r\x1b[K", stderr);
    began_ = drawn_ = std::chrono::steady_clock::now();
  }

  std::string task_;
  double start_ = 0;
  std::chrono::steady_clock::time_point began_;
  std::chrono::steady_clock::time_point drawn_;
  std::mutex mutex_;
};

}  // namespace nadir
