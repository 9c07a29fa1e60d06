// Included first by each file of kernels/entries, which is compiled once for every target.
#pragma once

#ifdef __CUDACC__
#include "kernels/teams/cuda/entry.cuh"
#else
#include "kernels/teams/cpu/entry.hpp"
#endif
