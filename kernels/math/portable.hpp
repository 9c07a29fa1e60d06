// What lets one source compile for the CPU and for CUDA.
#pragma once

// Every kernel function is forced inline or has a lane type in its signature. Otherwise the linker
// could serve all instruction sets from the AVX-512 copy.
#ifdef __CUDACC__
#define NADIR_INLINE __device__ __forceinline__
#define NADIR_OUTLINE __device__ __noinline__
#define NADIR_DEVICE __device__
#define NADIR_INLINE_LAMBDA
#else
#define NADIR_INLINE [[gnu::always_inline]] inline
#define NADIR_OUTLINE [[gnu::noinline, gnu::flatten]]
#define NADIR_DEVICE  // for a function that is compiled apart from its callers
#define NADIR_INLINE_LAMBDA __attribute__((always_inline))
#endif
