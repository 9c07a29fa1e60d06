// The progression rule, for observed values and simulated ones alike.
#pragma once

#include "kernels/math/lane.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

/// Relative. It makes 0.7 high after a nadir of 0.2, though in binary 0.7 - 0.2 < 0.5.
inline constexpr double rule_slack = 1e-6;

template <class V>
NADIR_INLINE V lane_of(double x) {
  return V(static_cast<lane::Real<V>>(x));
}

template <class V>
NADIR_INLINE V never() {
  return V(std::numeric_limits<lane::Real<V>>::infinity());
}

/// A value is high if it is above this. Before the first value the nadir is infinite.
template <class V>
NADIR_INLINE V high_above(const ProgressionRule& rule, V nadir) {
  if (rule.kind == ProgressionRule::Kind::loss_of_response) {
    const V level = lane_of<V>(rule.level * (1 + rule_slack));
    return lane::select(nadir <= level, level, never<V>());
  }
  const V usual = lane::max(nadir + lane_of<V>(rule.rise), nadir * lane_of<V>(rule.ratio));
  const V large = lane::select(nadir >= lane_of<V>(rule.large_nadir * (1 - rule_slack)),
                               nadir + lane_of<V>(rule.large_rise), never<V>());
  return lane::min(usual, large) * lane_of<V>(1 - rule_slack);
}

/// What a result censored at `limit` counts as: 0, or NaN where it proves nothing.
template <class V>
NADIR_INLINE V censored_as(const ProgressionRule& rule, V limit) {
  if (rule.kind == ProgressionRule::Kind::rise) return V(0);
  return lane::where(limit > lane_of<V>(rule.level * (1 + rule_slack)),
                     V(std::numeric_limits<lane::Real<V>>::quiet_NaN()));
}

/// What the rule remembers of a patient's values.
template <class V>
struct Course {
  V nadir;
  V high_values;  ///< in a row, up to the last value
  V first_high;   ///< the day of the first of those

  /// Takes the next value; a NaN changes nothing.
  NADIR_INLINE void assess(const ProgressionRule& rule, V day, V value) {
    const V threshold = high_above(rule, nadir);
    first_high = lane::select(high_values > V(0), first_high, day);
    high_values = lane::select(value > threshold, high_values + V(1), high_values);
    high_values = lane::select(value <= threshold, V(0), high_values);
    nadir = lane::min(nadir, value);
  }

  NADIR_INLINE lane::Mask<V> confirmed(const ProgressionRule& rule) const {
    return high_values >= lane_of<V>(rule.high_values);
  }

  /// The date of a progression that the value of `day` confirms.
  NADIR_INLINE V date(const ProgressionRule& rule, V day) const {
    return rule.dating == ProgressionRule::Dating::first ? first_high : day;
  }
};

}  // namespace nadir
