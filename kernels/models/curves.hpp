// Every curve, in the order of CurveKind.
#pragma once

#include "kernels/models/biexponential.hpp"
#include "kernels/models/stein_fojo.hpp"

namespace nadir {

inline constexpr std::array curve_kinds{CurveKind::biexponential, CurveKind::stein_fojo};

/// Calls visitor(Biexponential{}) or the like.
template <class Visitor>
NADIR_INLINE auto visit_curve(CurveKind curve, Visitor&& visitor) {
  return curve == CurveKind::biexponential ? visitor(Biexponential{}) : visitor(SteinFojo{});
}

}  // namespace nadir
