// A progress bar with the time left.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>

namespace nadir {

class Settings;

/// Draws on standard error if that is a terminal, unless run.quiet, and clears its line when
/// destroyed. Any thread may call it.
class Progress {
 public:
  /// `start` is the share that an earlier run has done.
  Progress(const Settings& settings, std::string label, double start = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// The share that is done, from 0 to 1.
  void update(double share);
  /// One more of `total` equal items is done.
  void count_one_of(std::size_t total);

 private:
  std::string label_;
  double start_;
  bool shown_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point drawn_ = began_;
  std::atomic<std::size_t> items_ = 0;
  std::mutex mutex_;
};

}  // namespace nadir
