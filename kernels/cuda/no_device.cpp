// The GPU of a build without CUDA: there is none.
#include <new>

#include "kernels/cuda/device.hpp"

namespace nadir::cuda {

std::optional<Device> find_device() { return std::nullopt; }
void* allocate(std::size_t /*bytes*/) { throw std::bad_alloc(); }
void release(void* /*memory*/, std::size_t /*bytes*/) noexcept {}
void finish() {}

}  // namespace nadir::cuda
