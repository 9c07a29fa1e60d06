// The GPU as host code sees it. Each host thread has a stream of its own: what one thread asks for
// happens in order, and what different threads ask for overlaps.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>

namespace nadir::cuda {

struct Device {
  std::string name;
  std::size_t free_bytes = 0;
};

class Failure : public std::runtime_error {
 public:
  Failure(const std::string& action, const std::string& cause)
      : runtime_error("the GPU could not " + action + ": " + cause +
                      ". --device cpu does without it.") {}
};

/// The first GPU, if there is a driver and the kernels were built for it.
std::optional<Device> find_device();

/// Memory on the card, which the host cannot address. No kernel may be using it at its release.
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;

/// `from` must stay as it is until `finish`.
void upload(void* to, const void* from, std::size_t bytes);
void clear(void* memory, std::size_t bytes);
/// Waits for the copy.
void download(void* to, const void* from, std::size_t bytes);

/// Waits for this thread's copies and kernels, and throws if one failed.
void finish();

}  // namespace nadir::cuda
