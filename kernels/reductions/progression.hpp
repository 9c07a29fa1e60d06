// The progression rule, for observed values and simulated ones alike.
#pragma once

#include "kernels/math/lane.hpp"
#include "kernels/reductions/progression_rule.hpp"

namespace nadir {

/// Relative. It makes 0.7 high after a nadir of 0.2, though in binary 0.7 - 0.2 < 0.5.
inline constexpr double rule_slack = 1e-6;
/// Days. Three weeks stay 21 days in single precision, or converted from another unit.
inline constexpr double day_slack = 1e-3;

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
  const V below = lane_of<V>(1 - rule_slack);
  const V risen = (nadir + lane_of<V>(rule.rise)) *
                  lane_of<V>(rule.rise_exceeded ? 1 + rule_slack : 1 - rule_slack);
  const V usual = lane::max(risen, nadir * lane_of<V>(rule.ratio) * below);
  const V large = lane::select(nadir >= lane_of<V>(rule.large_nadir * (1 - rule_slack)),
                               (nadir + lane_of<V>(rule.large_rise)) * below, never<V>());
  const V line = lane::min(usual, large);
  return rule.reappearance ? lane::where(nadir > V(0), line) : line;
}

/// What a result proves: that the marker lies from `least` to `most`. NaN proves nothing.
template <class V>
struct Reading {
  V least;
  V most;

  NADIR_INLINE static Reading measured(V value) { return {value, value}; }

  /// A sum that lacks some lesions.
  NADIR_INLINE static Reading partial(V sum) { return {sum, never<V>()}; }

  /// "<limit". A bare zero has the limit 0.
  NADIR_INLINE static Reading below(const ProgressionRule& rule, V limit) {
    using BelowLimit = ProgressionRule::BelowLimit;
    const V trace(std::numeric_limits<lane::Real<V>>::min());
    const V least = rule.below_limit == BelowLimit::present ? lane::min(limit, trace) : V(0);
    const V most = rule.below_limit == BelowLimit::zero ? V(0) : limit;
    if (rule.kind == ProgressionRule::Kind::rise) return {least, most};
    return select(limit > lane_of<V>(rule.level * (1 + rule_slack)),
                  measured(V(std::numeric_limits<lane::Real<V>>::quiet_NaN())), {least, most});
  }

  NADIR_INLINE static Reading select(lane::Mask<V> mask, const Reading& yes, const Reading& no) {
    return {lane::select(mask, yes.least, no.least), lane::select(mask, yes.most, no.most)};
  }
};

/// All that the rule remembers of a patient's results, from the baseline on.
template <class V>
struct Course {
  V nadir = never<V>();
  V last_value = -never<V>();  ///< which the next may confirm as the nadir
  V high_values = V(0);        ///< in a row, up to the last result
  V first_high = V(0);         ///< the day of the first of those
  V last_high = V(0);          ///< and of the last

  /// The same course in every lane of another type.
  template <class To>
  NADIR_INLINE Course<To> as() const {
    return {lane_of<To>(nadir), lane_of<To>(last_value), lane_of<To>(high_values),
            lane_of<To>(first_high), lane_of<To>(last_high)};
  }

  /// The next value is high if it is above this, which may be infinite, and is past any flare.
  NADIR_INLINE V high_line(const ProgressionRule& rule) const { return high_above(rule, nadir); }

  /// The same for a value on `day`, and so infinite during the time allowed for a flare.
  NADIR_INLINE V high_line(const ProgressionRule& rule, V day) const {
    return lane::select(day > lane_of<V>(rule.flare_until), high_line(rule), never<V>());
  }

  /// Takes the next day's result. One that may lie on either side of the line neither lengthens a
  /// run of high values nor ends it.
  NADIR_INLINE void assess(const ProgressionRule& rule, V day, const Reading<V>& result) {
    const V line = high_line(rule, day);
    const lane::Mask<V> high = result.least > line;
    first_high = lane::select(high_values > V(0), first_high, day);
    last_high = lane::select(high, day, last_high);
    high_values = lane::select(result.most <= line, V(0), high_values + lane::where(high, V(1)));
    const bool in_pairs = rule.nadir == ProgressionRule::Nadir::confirmed;
    nadir = lane::min(nadir, in_pairs ? lane::max(result.most, last_value) : result.most);
    last_value = lane::select(lane::finite(result.most), result.most, last_value);
  }

  NADIR_INLINE lane::Mask<V> confirmed(const ProgressionRule& rule) const {
    return high_values >= lane_of<V>(rule.high_values) &&
           last_high - first_high >= lane_of<V>(rule.confirm_after - day_slack);
  }

  /// The date of a progression that the value of `day` confirms.
  NADIR_INLINE V date(const ProgressionRule& rule, V day) const {
    return rule.dating == ProgressionRule::Dating::first ? first_high : day;
  }
};

}  // namespace nadir
