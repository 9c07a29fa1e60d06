// Runs a kernel on the instruction set that this translation unit is compiled for.
#pragma once

#include <type_traits>

#include "kernels/teams/cpu/simd.hpp"
#include "kernels/teams/cpu/simd_philox.hpp"
#include "kernels/teams/cpu/team.hpp"

namespace nadir {

constexpr Target this_target = Target::NADIR_TARGET;

template <class Real>
using TargetLane = std::conditional_t<this_target == Target::scalar, Real, xsimd::batch<Real>>;

template <class Real>
using TargetTeam = CpuTeam<TargetLane<Real>>;

/// Decaying exponentials reach denormals, which cost x86 a hundred cycles each.
class FlushDenormals {
#ifdef __SSE2__
 public:
  NADIR_INLINE FlushDenormals() { _mm_setcsr(saved_ | flush_to_zero | denormals_are_zero); }
  NADIR_INLINE ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned flush_to_zero = 0x8000;
  static constexpr unsigned denormals_are_zero = 0x40;
  unsigned saved_ = _mm_getcsr();
#endif
};

template <class Kernel, Target target>
void Entry<Kernel, target>::run(Precision precision, std::span<const Call> calls) {
  static_assert(lane::size<TargetLane<float>> == pack_width(target, Precision::float32),
                "the compiler's flags must not widen an instruction set: drop -march");
  [[maybe_unused]] const FlushDenormals flush;
  for (const Call& call : calls) {
    const auto& view = *static_cast<const typename Kernel::View*>(call.view);
    if (precision == Precision::float32) {
      TargetTeam<float> team;
      Kernel::run(team, view, call.index);
    } else {
      TargetTeam<double> team;
      Kernel::run(team, view, call.index);
    }
  }
}

}  // namespace nadir
