// A loop in two stages.
#pragma once

#include "kernels/math/portable.hpp"

namespace nadir {

/// finish(i, begin(i)) for i = 0..count-1, with each `begin` made one turn early. Where that holds
/// an exponential, a processor's scheduler would otherwise fill with work that waits for it.
template <class Begin, class Finish>
NADIR_INLINE void staggered(int count, Begin begin, Finish finish) {
  if (count == 0) return;
  auto begun = begin(0);
  for (int i = 1; i < count; ++i) {
    const auto next = begin(i);
    finish(i - 1, begun);
    begun = next;
  }
  finish(count - 1, begun);
}

}  // namespace nadir
