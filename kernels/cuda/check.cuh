// CUDA's errors in plain words.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace nadir::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("the GPU could not ") + action + ": " +
                           cudaGetErrorString(status) + ". --device cpu does without it.");
}

}  // namespace nadir::cuda
