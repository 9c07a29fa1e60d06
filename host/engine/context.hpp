// What an analysis is given besides its data and options: where to run, and whom to tell.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

#include "host/diagnostics/draws.hpp"
#include "host/engine/backend.hpp"

namespace nadir {

class Checkpoint;

enum class DeviceChoice { automatic, cpu, cuda };

struct Device {
  DeviceChoice choice = DeviceChoice::automatic;
  Target cpu_target = usable_cpu_targets().back();
};

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("the run was cancelled.") {}
};

/// As it is made, it runs on every core, keeps everything in memory and tells no one.
struct Context {
  Device device;
  int threads = 0;  ///< 0 means all the cores that this process may use
  /// Once a stop is requested, the analysis throws Cancelled at its next window of sampling.
  std::stop_token stop;
  /// The share of a task, such as "Sampling", that is done. Any thread may call it.
  std::function<void(std::string_view task, double share)> on_progress;
  /// Where the draws of the fit with this name go, such as "draws" or "draws/replicate-1".
  std::function<std::shared_ptr<DrawStore>(const std::string& name)> draw_sink;
  /// Where a long run keeps its finished units.
  Checkpoint* checkpoint = nullptr;

  /// Every analysis starts with this: it gives the calling thread's loops their threads.
  void begin() const;
  void throw_if_cancelled() const;
  /// Also throws if cancelled.
  void progress(std::string_view task, double share) const;
  std::shared_ptr<DrawStore> draw_store(const std::string& name) const;
};

}  // namespace nadir
