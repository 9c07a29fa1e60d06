// Takes the place of kernels/teams/entry.hpp, to compile the kernels for the mock GPU.
#pragma once

#include "kernels/teams/cpu/team.hpp"
#include "tests/gpu/mock_device.hpp"

namespace nadir {

constexpr Target this_target = Target::cuda;

/// Scalar lanes over packs as wide as a warp, as in a block of one thread.
template <class T>
struct TargetTeam : CpuTeam<T> {
  static constexpr int width = pack_width(Target::cuda, Precision::float32);

  template <class Body>
  void each(int count, Body&& body) {
    for (int item = 0; item < count; ++item) body(item);
  }
};

template <class Kernel, class Real>
void run_mock_block(const Call& call) {
  TargetTeam<Real> team;
  Kernel::run(team, *static_cast<const typename Kernel::View*>(call.view), call.index);
}

template <class Kernel, Target target>
void Entry<Kernel, target>::run(Precision precision, std::span<const Call> calls) {
  testing::launch_on_mock(precision == Precision::float32 ? run_mock_block<Kernel, float>
                                                          : run_mock_block<Kernel, double>,
                          calls);
}

}  // namespace nadir
