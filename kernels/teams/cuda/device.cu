#include <cstdint>
#include <cstdlib>

#include "kernels/teams/cuda/check.cuh"

namespace nadir::cuda {
namespace {

/// A study makes and drops thousands of fits, and by default the pool would give their memory back
/// to the system at every wait.
bool keep_freed_memory() {
  cudaMemPool_t pool = nullptr;
  std::uint64_t threshold = UINT64_MAX;
  return cudaDeviceGetDefaultMemPool(&pool, 0) == cudaSuccess &&
         cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold) == cudaSuccess;
}

}  // namespace

std::optional<Device> find_device() {
  // The driver reads this when it starts. By default, more than 8 streams would wait for each
  // other.
  [[maybe_unused]] static const int once = setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  // Without a driver the call fails and leaves the count unwritten.
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return std::nullopt;
  cudaDeviceProp properties{};
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess || properties.major < 8 ||
      cudaMemGetInfo(&free_bytes, &total_bytes) != cudaSuccess || !keep_freed_memory()) {
    return std::nullopt;
  }
  return Device{properties.name, free_bytes};
}

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, bytes, cudaStreamPerThread), "hold the batch");
  // Only then may another thread's stream use it.
  check(cudaStreamSynchronize(cudaStreamPerThread), "hold the batch");
  return memory;
}

void release(void* memory) noexcept { cudaFreeAsync(memory, cudaStreamPerThread); }

void upload(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, cudaStreamPerThread), "take data");
}

void clear(void* memory, std::size_t bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, cudaStreamPerThread), "clear memory");
}

void download(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, cudaStreamPerThread),
        "give back results");
  check(cudaStreamSynchronize(cudaStreamPerThread), "give back results");
}

void finish() { check(cudaStreamSynchronize(cudaStreamPerThread), "finish a kernel"); }

}  // namespace nadir::cuda
