// CUDA's errors in plain words.
#pragma once

#include <cuda_runtime.h>

#include "kernels/teams/cuda/device.hpp"

namespace nadir::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw Failure(action, cudaGetErrorString(status));
}

}  // namespace nadir::cuda
