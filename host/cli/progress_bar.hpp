// A progress bar with the time left, on standard error.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

namespace nadir {

class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// From any thread. A task's first share is what an earlier run has done; 1 clears the line.
  void draw(std::string_view task, double share);

 private:
  void clear();

  std::string task_;
  double start_ = 0;
  std::chrono::steady_clock::time_point began_;
  std::chrono::steady_clock::time_point drawn_;
  std::mutex mutex_;
};

}  // namespace nadir
