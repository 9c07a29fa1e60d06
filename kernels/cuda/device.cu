#include <thrust/mr/disjoint_sync_pool.h>
#include <thrust/mr/new.h>
#include <thrust/system/cuda/memory_resource.h>

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/device.hpp"

namespace nadir::cuda {
namespace {

constexpr std::size_t alignment = 256;

// A study makes and drops thousands of fits, and each cudaFree would wait for the whole device.
using Pool =
    thrust::mr::disjoint_synchronized_pool_resource<thrust::cuda::universal_memory_resource,
                                                    thrust::mr::new_delete_resource>;

Pool& pool() {
  // Never destroyed: the CUDA runtime may shut down before static destructors run.
  static Pool& instance = *[] {
    // A request with a larger alignment than the pool's own would bypass it.
    auto options = Pool::get_default_options();
    options.alignment = options.smallest_block_size = alignment;
    return new Pool(options);
  }();
  return instance;
}

}  // namespace

std::optional<Device> find_device() {
  // Without a driver the call fails and leaves the count unwritten.
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return std::nullopt;
  cudaDeviceProp properties{};
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess || properties.major < 8 ||
      cudaMemGetInfo(&free_bytes, &total_bytes) != cudaSuccess) {
    return std::nullopt;
  }
  return Device{properties.name, free_bytes};
}

void* allocate(std::size_t bytes) {
  try {
    return thrust::raw_pointer_cast(pool().do_allocate(bytes, alignment));
  } catch (const std::bad_alloc&) {
    check(cudaErrorMemoryAllocation, "hold the batch");
    throw;
  }
}

void release(void* memory, std::size_t bytes) noexcept {
  pool().do_deallocate(Pool::pointer(memory), bytes, alignment);
}

void finish() { check(cudaDeviceSynchronize(), "finish a kernel"); }

}  // namespace nadir::cuda
