// The GPU as host code sees it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace nadir::cuda {

struct Device {
  std::string name;
  std::size_t free_bytes = 0;
};

/// The first GPU, if there is a driver and the kernels were built for it.
std::optional<Device> find_device();

/// Memory that both host and GPU can address, aligned to 256 bytes.
void* allocate(std::size_t bytes);
void release(void* memory, std::size_t bytes) noexcept;

/// Waits for all kernels, and throws if one failed.
void finish();

}  // namespace nadir::cuda
