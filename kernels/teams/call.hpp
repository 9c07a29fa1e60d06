// The seam between the host and the kernels. It needs neither SIMD nor CUDA headers.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/math/portable.hpp"

namespace nadir {

enum class Target { scalar, baseline, avx2, avx512, cuda };
enum class Precision { float32, float64 };

/// The work of one team: a kernel's view, in back-end memory, and the chain or slice to do.
struct Call {
  const void* view = nullptr;
  int index = 0;
};

/// A Kernel is a type with a `View` and `template <class Team> static void run(Team&, const View&,
/// int index)`. A file in kernels/entries instantiates its Entry, once for each target built.
template <class Kernel, Target target>
struct Entry {
  static void run(Precision precision, std::span<const Call> calls);
};

/// An array of float or of double, whichever the fit's precision is.
struct Reals {
  void* data = nullptr;

  template <class Real>
  NADIR_INLINE Real* as() const {
    return static_cast<Real*>(data);
  }
};

/// Patients are stored in packs of this many: a SIMD register on the CPU, a warp on the GPU.
constexpr int pack_width(Target target, Precision precision) {
  if (target == Target::cuda) return 32;
  if (target == Target::scalar) return 1;
  const int bytes = target == Target::avx512 ? 64 : (target == Target::avx2 ? 32 : 16);
  return bytes / (precision == Precision::float32 ? 4 : 8);
}

/// Where a patient's field lies in an array of packs, each of which holds `fields` rows of `width`.
NADIR_INLINE std::size_t packed_index(int patient, int field, int fields, int width) {
  const auto pack = static_cast<std::size_t>(static_cast<unsigned>(patient) / width);
  return (pack * fields + field) * width + static_cast<unsigned>(patient) % width;
}

}  // namespace nadir
