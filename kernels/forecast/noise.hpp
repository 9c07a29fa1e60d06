// A measured value, from the curve and a standard normal number.
#pragma once

#include "kernels/math/lane.hpp"
#include "kernels/models/population.hpp"

namespace nadir {

template <class V>
NADIR_INLINE V with_noise(ErrorModel error, V curve, V sigma, V proportional, V z) {
  if (error == ErrorModel::lognormal) return curve * lane::exp(sigma * z);
  if (error == ErrorModel::additive) return curve + sigma * z;
  const V sd = lane::sqrt(lane::square(sigma) + lane::square(proportional * curve));
  // A curve whose variance overflows is far above any threshold.
  return lane::select(lane::finite(sd), curve + sd * z, curve);
}

}  // namespace nadir
