// Every curve, in the order of CurveKind.
#pragma once

#include "kernels/models/biexponential.hpp"
#include "kernels/models/stein_fojo.hpp"

namespace nadir {

/// Calls visitor(Biexponential{}) or the like.
template <class Visitor>
auto visit_curve(CurveKind curve, Visitor&& visitor) {
  return curve == CurveKind::biexponential ? visitor(Biexponential{}) : visitor(SteinFojo{});
}

}  // namespace nadir
