// An error family's parameters as lanes use them, and values drawn from it.
#pragma once

#include "kernels/math/random.hpp"
#include "kernels/models/errors/family.hpp"

namespace nadir {

/// The error's scale is `lead` times sqrt(floor + relative_variance f^2).
template <class V>
struct Noise {
  V log_lead;  ///< of sigma; of b under proportional error
  V inverse_lead;
  V floor = V(1);
  V relative_variance = V(0);
  V false_share = V(0);
  V log_true_share = V(0);

  /// From the family's parameters.
  NADIR_INLINE static Noise from(const ErrorFamily& family,
                                 const std::array<V, max_noise_parameters>& x) {
    Noise noise{x[0], lane::exp(-x[0])};
    if (family.scale == ErrorScale::combined) {
      noise.relative_variance = lane::exp(V(2) * (x[1] - x[0]));
    } else if (family.scale == ErrorScale::proportional) {
      // Not quite 0, so that a result under its limit stays possible where f^2 underflows.
      noise.floor = V(sizeof(lane::Real<V>) == 4 ? 1e-30 : 1e-200);
      noise.relative_variance = V(1);
    }
    if (family.false_zeros) {
      const V odds = lane::exp(family.scales() == 2 ? x[2] : x[1]);
      noise.false_share = odds / (V(1) + odds);
      noise.log_true_share = -lane::log(V(1) + odds);
    }
    return noise;
  }

  /// On the log scale, under lognormal error.
  NADIR_INLINE V scale(V f) const {
    return lane::sqrt(floor + relative_variance * f * f) / inverse_lead;
  }

  /// The value that has the standardised error e.
  NADIR_INLINE V value(const ErrorFamily& family, V f, V e) const {
    if (family.scale == ErrorScale::lognormal) return f * lane::exp(e / inverse_lead);
    // A curve whose variance overflows is far above any threshold.
    const V size = scale(f);
    return lane::select(lane::finite(size), f + size * e, f);
  }

  /// A result from three uniform numbers. A false zero is minus infinity: under any limit.
  NADIR_INLINE V draw(const ErrorFamily& family, V f, V for_radius, V for_angle, V for_zero) const {
    // Box-Muller, or Bailey's (1994) counterpart for Student's t.
    const V squared = family.tails == Tails::normal ? V(-2) * lane::log(for_radius)
                                                    : V(4) / lane::sqrt(for_radius) - V(4);
    const V e = RandomStream::on_circle(lane::sqrt(squared), for_angle)[0];
    return lane::select(for_zero < false_share, V(-std::numeric_limits<lane::Real<V>>::infinity()),
                        value(family, f, e));
  }
};

}  // namespace nadir
