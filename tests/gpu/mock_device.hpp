// A stand-in for kernels/teams/cuda/device.hpp, which lets the host's side of the CUDA path run
// anywhere.
//
// The "card" is a child process, forked before main. So neither side can reach the other's memory,
// and a wrong address or a forgotten copy fails as it would on a GPU.
//
//   NADIR_MOCK_GPU_MB        its memory (1024)
//   NADIR_MOCK_GPU_LAUNCHES  it dies at the launch after this many (never)
#pragma once

#include <span>

#include "kernels/teams/call.hpp"

namespace nadir::testing {

/// `calls` lies on the card.
void launch_on_mock(void (*block)(const Call&), std::span<const Call> calls);

}  // namespace nadir::testing
