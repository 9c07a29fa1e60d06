// The GPU of a build without CUDA: there is none.
#include <new>

#include "kernels/teams/cuda/device.hpp"

namespace nadir::cuda {

std::optional<Device> find_device() { return std::nullopt; }
void* allocate(std::size_t /*bytes*/) { throw std::bad_alloc(); }
void release(void* /*memory*/) noexcept {}
void upload(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {}
void clear(void* /*memory*/, std::size_t /*bytes*/) {}
void download(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {}
void finish() {}

}  // namespace nadir::cuda
