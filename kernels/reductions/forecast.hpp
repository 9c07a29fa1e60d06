// Turns posterior draws into forecasts of progression. A team takes a chain, and a lane a draw.
#pragma once

#include "kernels/math/random.hpp"
#include "kernels/models/errors/noise.hpp"
#include "kernels/models/registered_curves.hpp"
#include "kernels/reductions/forecast_view.hpp"
#include "kernels/reductions/progression.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

/// The draws first, first + 1, ... of one chain, and the forecasts made from them.
template <class Team, class V = typename Team::Lane>
class DrawForecasts {
 public:
  NADIR_INLINE DrawForecasts(const ForecastView& view, int chain, int first)
      : view_(view),
        chain_(chain),
        first_(first),
        last_lane_(view.draws - first > lane::size<V> ? lane::size<V> - 1 : view.draws - first - 1),
        rows_(view.values + (static_cast<std::size_t>(chain) * view.draws + first) * view.columns),
        noise_(read_noise()) {}

  NADIR_INLINE void forecast(int patient) const {
    const ForecastStart start = view_.starts[patient];
    const int column = view_.forecast_column + patient;
    if (view_.method == ForecastMethod::frozen_threshold) {
      const auto [from, until] = times_under_threshold(curve_of(patient), start);
      write(column, from);
      write(column + view_.patients, until);
      return;
    }
    const Curve curve = curve_of(patient);
    write(column, lane::finite(start.progressed) ? V(start.progressed)
                                                 : progression_day(curve, start, patient));
    if (view_.crossing) write(column + view_.patients, crossing_day(curve, start));
  }

 private:
  using Curve = std::array<V, max_effects>;  ///< the natural effects

  /// Lanes past the last draw repeat it.
  NADIR_INLINE V read(int column) const {
    return lane::generate<V>([&](int i) {
      return rows_[static_cast<std::size_t>(i < last_lane_ ? i : last_lane_) * view_.columns +
                   column];
    });
  }

  NADIR_INLINE void write(int column, V x) const {
    const lane::Elements<V> values = lane::elements(x);
    for (int i = 0; i <= last_lane_; ++i) {
      rows_[static_cast<std::size_t>(i) * view_.columns + column] = static_cast<float>(values[i]);
    }
  }

  NADIR_INLINE Noise<V> read_noise() const {
    auto x = filled<V, max_noise_parameters>(V(0));
    for (int p = 0; p < view_.error.parameters(); ++p)
      x[p] = normal_scale(p < view_.error.scales() ? Transform::log : Transform::logit,
                          read(view_.noise_column + p));
    return Noise<V>::from(view_.error, x);
  }

  NADIR_INLINE Curve curve_of(int patient) const {
    Curve natural;
    for (int k = 0; k < view_.effects; ++k) natural[k] = read(view_.effect_columns[k] + patient);
    return natural;
  }

  NADIR_INLINE V value(const Curve& curve, V day) const {
    return with_curve<Team, any_effects>(view_.curve,
                                         [&](auto kind) { return kind.value(curve.data(), day); });
  }

  /// One of the gaps from the index `shortest` on.
  NADIR_INLINE V gap(V uniform, int shortest) const {
    const int choices = view_.gap_count - shortest;
    const lane::Elements<V> picks =
        lane::elements(lane::min(uniform * lane_of<V>(choices), lane_of<V>(choices - 1)));
    return lane::generate<V>(
        [&](int i) { return view_.gaps[shortest + static_cast<int>(picks[i])]; });
  }

  NADIR_INLINE Reading<V> measure(const Curve& curve, const Course<V>& course, V day,
                                  const std::array<V, 4>& uniform) const {
    const ProgressionRule& rule = view_.rule;
    const V value =
        noise_.draw(view_.error, this->value(curve, day), uniform[1], uniform[2], uniform[3]);
    const V limit(view_.detection_limit);
    // A lesion that has gone is not said to be back for lying under the cohort's limit.
    const V reported = rule.reappearance ? lane::where(course.nadir > V(0), limit) : limit;
    return Reading<V>::select(value <= lane::max(limit, lane_of<V>(view_.error.zero_limit)),
                              Reading<V>::below(rule, reported), Reading<V>::measured(value));
  }

  NADIR_INLINE V progression_day(const Curve& curve, const ForecastStart& start,
                                 int patient) const {
    const ProgressionRule& rule = view_.rule;
    const RandomStream random{view_.key, static_cast<std::uint32_t>(chain_),
                              static_cast<std::uint32_t>(patient)};
    const V end(start.landmark + view_.horizon);
    Course<V> course = start.course.as<V>();
    V day(start.last_visit);
    V progressed = never<V>();
    int shortest = start.first_gap;
    for (std::uint32_t visit = 0;; ++visit) {
      const std::array<V, 4> uniform = random.uniforms<V>(visit, view_.first_draw + first_);
      day += gap(uniform[0], shortest);
      shortest = 0;
      course.assess(rule, day, measure(curve, course, day, uniform));
      const V date = course.date(rule, day);
      progressed = lane::min(progressed, lane::select(course.confirmed(rule), date, never<V>()));
      // Under first dating, a run of high values that began in the window is followed beyond it.
      if (!lane::any<V>(date <= end && progressed > end && day <= end + V(longest_wait))) {
        return lane::select(progressed <= end, progressed, never<V>());
      }
    }
  }

  /// Infinity if it is not within the horizon. A curve has one minimum, so it rises through the
  /// line once.
  NADIR_INLINE V crossing_day(const Curve& curve, const ForecastStart& start) const {
    constexpr int halvings = 10;
    const V line = lane::max(start.course.as<V>().high_line(view_.rule), V(view_.detection_limit));
    V under = lane::max(V(start.landmark), lane_of<V>(view_.rule.flare_until));
    V over(start.landmark + view_.horizon);
    const auto crosses = under < over && value(curve, over) > line;
    const V at_once = lane::select(under < over && value(curve, under) > line, under, never<V>());
    for (int halving = 0; halving < halvings && lane::any<V>(crosses); ++halving) {
      const V middle = V(0.5) * (under + over);
      const auto above = value(curve, middle) > line;
      over = lane::select(above, middle, over);
      under = lane::select(above, under, middle);
    }
    return lane::min(at_once, lane::select(crosses, over, never<V>()));
  }

  NADIR_INLINE std::array<V, 2> times_under_threshold(const Curve& curve,
                                                      const ForecastStart& start) const {
    V from = never<V>();
    V until = never<V>();
    for (int step = 1; step <= view_.steps; ++step) {
      const V day(start.landmark +
                  view_.horizon * static_cast<float>(step) / static_cast<float>(view_.steps));
      const lane::Mask<V> under = value(curve, day) <= V(start.frozen_threshold);
      from = lane::select(under, lane::min(from, day), from);
      until = lane::select(under, day, until);
    }
    return {from, until};
  }

  /// Days. It ends the wait for a confirmation where every result is one that proves nothing.
  static constexpr float longest_wait = 3650;

  const ForecastView& view_;
  int chain_;
  int first_;
  int last_lane_;
  float* rows_;
  Noise<V> noise_;
};

struct ForecastKernel {
  using View = ForecastView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int chain) {
    team.each(view.draws, [&](int first) {
      const DrawForecasts<Team> draws(view, chain, first);
      for (int patient = 0; patient < view.patients; ++patient) draws.forecast(patient);
    });
  }
};

}  // namespace nadir
