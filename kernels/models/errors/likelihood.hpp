// A patient's log likelihood and its gradient in one pass over the visits, for any curve and error.
#pragma once

#include "kernels/math/normal.hpp"
#include "kernels/math/staggered.hpp"
#include "kernels/math/student.hpp"
#include "kernels/models/curves/hooks.hpp"
#include "kernels/models/measurements.hpp"

namespace nadir {

/// Sums over one patient's visits. With z the standardised residual, an exact value adds the log of
/// the tails' density less log scale, and a censored one the log of their distribution function.
/// `scale` is combined for proportional error too.
template <class Gradient, class V, int effects, ErrorScale scale, Tails tails, Need need>
struct VisitSums {
  static constexpr bool varying = scale == ErrorScale::combined;
  /// Then z and all that follows from it are sigma times too large for exact visits, until
  /// `end_exact` divides once.
  static constexpr bool scaled_late = !varying && tails == Tails::normal;

  const Noise<V> noise;  ///< a copy, so that a GPU keeps it in registers
  const bool false_zeros;
  Vector<V, effects> curve = filled<V, effects>(V(0));
  V log_density = V(0);
  V scale_score = V(0);  ///< the derivative in log sigma and log b together, less -1 an exact visit
  V proportional_score = V(0);
  V false_score = V(0);  ///< of the censored visits
  V factor = V(1);       ///< of the density, until `take_logs`
  V divisor = V(1);      ///< the same, to the power -5/2

  /// Returns minus the derivative in z, as `censored_pull` does.
  NADIR_INLINE V exact_pull(V z) {
    if constexpr (tails == Tails::normal) return z;
    const V width = V(1) + V(0.25) * z * z;
    divisor *= width;
    return V(1.25) * z / width;
  }

  NADIR_INLINE V censored_pull(lane::Mask<V> present, V z) {
    if constexpr (need == Need::force) return -lane::rough_cdf_slope(z);
    lane::StudentCdf<V> cdf;
    if constexpr (tails == Tails::student) {
      cdf = lane::student_cdf(z);
    } else {
      const auto normal = lane::normal_cdf(z);
      if (!false_zeros) {
        log_density += lane::where(present, normal.exponent);
        factor *= lane::select(present, normal.divisor, V(1));
        return -normal.slope;
      }
      cdf = {normal.value(), normal.value() * normal.slope};
    }
    const V true_share = V(1) - noise.false_share;
    const V inverse = V(1) / (noise.false_share + true_share * cdf.value);
    factor *= lane::select(present, inverse, V(1));
    false_score += lane::where(present, noise.false_share * (inverse - V(1)));
    return -true_share * cdf.density * inverse;
  }

  template <bool censored>
  NADIR_INLINE void add(const typename Gradient::Value& value, V time, V y) {
    const lane::Mask<V> present = lane::is_number(y);
    const V f = value.f;
    V shrink(1);  // lead / scale
    if constexpr (varying)
      shrink = lane::inverse_sqrt(noise.floor + noise.relative_variance * f * f);
    V z = scale == ErrorScale::lognormal ? y - lane::log(f) : y - f;
    if constexpr (censored || !scaled_late) z *= noise.inverse_lead * shrink;
    z = lane::where(present, z);

    const V pull = censored ? lane::where(present, censored_pull(present, z)) : exact_pull(z);
    if constexpr (varying && !censored) factor *= lane::select(present, shrink, V(1));
    scale_score += pull * z;

    V weight = pull;  // lead times the derivative in f
    if constexpr (scale == ErrorScale::lognormal) weight = pull / f;
    if constexpr (varying) {
      const V score = lane::where(present, censored ? pull * z : pull * z - V(1));
      const V log_scale_slope = noise.relative_variance * f * shrink * shrink;
      weight = pull * shrink + score * log_scale_slope * (V(1) / noise.inverse_lead);
      proportional_score += score * log_scale_slope * f;
    }
    Gradient::add(curve, weight, time, value);
  }

  /// A product of two visits' terms overflows only where the density is negligible, and so does one
  /// of four normal hazards.
  template <bool censored>
  NADIR_INLINE void take_logs(int row, int rows) {
    if (need == Need::force || (scaled_late && !censored)) return;
    const int last = censored && tails == Tails::normal ? 3 : 1;
    if ((row & last) != last && row + 1 != rows) return;
    if constexpr (censored) log_density -= lane::log(factor);
    if constexpr (!censored && varying) log_density += lane::log(factor);
    if constexpr (!censored && tails == Tails::student) log_density -= V(2.5) * lane::log(divisor);
    factor = divisor = V(1);
  }

  /// Between the exact visits and the censored ones.
  NADIR_INLINE void end_exact() {
    if constexpr (scaled_late) {
      for (V& sum : curve) sum *= noise.inverse_lead;
      scale_score *= lane::square(noise.inverse_lead);
    }
    if constexpr (tails == Tails::normal) log_density -= V(0.5) * scale_score;
  }
};

template <class Curve, class Team, ErrorScale scale, Tails tails, Need need,
          class V = typename Team::Lane, int effects = effect_count<Curve>>
NADIR_OUTLINE Likelihood<V, effects> sum_visits(const CohortView& cohort, int first,
                                                const Vector<V, effect_count<Curve>>& theta,
                                                const Noise<V>& noise) {
  using Gradient = typename GradientOf<Curve, V>::Type;
  const Gradient curve(theta);
  VisitSums<Gradient, V, effects, scale, tails, need> sums{noise, cohort.error.false_zeros};

  const PackRows rows = cohort.packs[first / Team::width];
  constexpr int stride = VisitField::count * Team::width;
  const auto* visit = cohort.visits.as<typename Team::Real>() +
                      static_cast<std::size_t>(rows.first) * stride + first % Team::width;
  const auto read = [&](int row, int field) {
    return lane::load<V>(visit + row * stride + field * Team::width);
  };
  const auto evaluate = [&](int row)
                            NADIR_INLINE_LAMBDA { return curve.at(read(row, VisitField::time)); };
  staggered(rows.exact, evaluate, [&](int row, const auto& value) NADIR_INLINE_LAMBDA {
    sums.template add<false>(value, read(row, VisitField::time), read(row, VisitField::value));
    sums.template take_logs<false>(row, rows.exact);
  });
  sums.end_exact();
  visit += rows.exact * stride;
  staggered(rows.censored, evaluate, [&](int row, const auto& value) NADIR_INLINE_LAMBDA {
    sums.template add<true>(value, read(row, VisitField::time), read(row, VisitField::value));
    sums.template take_logs<true>(row, rows.censored);
  });

  for (V& sum : sums.curve) sum *= noise.inverse_lead;
  Likelihood<V, effects> result{V(0), curve.finish(sums.curve), {V(0), V(0), V(0)}};
  if constexpr (need == Need::force) return result;
  const V exact =
      Fields<Team>(cohort.details, PatientField::count, first)[PatientField::exact_visits];
  result.log_density = sums.log_density + exact * (noise.log_true_share - noise.log_lead);
  const V false_score = sums.false_score - exact * noise.false_share;
  result.scores = {sums.scale_score - exact, false_score, V(0)};
  if (cohort.error.scale == ErrorScale::combined) {
    result.scores = {result.scores[0] - sums.proportional_score, sums.proportional_score,
                     false_score};
  }
  return result;
}

template <class Curve, class Team, Tails tails, Need need, class... Arguments>
NADIR_INLINE auto sum_by_scale(const CohortView& cohort, const Arguments&... arguments) {
  if (cohort.error.has_b())
    return sum_visits<Curve, Team, ErrorScale::combined, tails, need>(cohort, arguments...);
  if (cohort.error.scale == ErrorScale::additive)
    return sum_visits<Curve, Team, ErrorScale::additive, tails, need>(cohort, arguments...);
  return sum_visits<Curve, Team, ErrorScale::lognormal, tails, need>(cohort, arguments...);
}

template <class Curve, int count>
template <class Team, class V>
NADIR_DEVICE Likelihood<V, count> OneCurve<Curve, count>::On<Team, V>::likelihood(
    const CohortView& cohort, int first, const Effects& theta, const Noise<V>& noise, Need need) {
  if (cohort.error.tails == Tails::student)
    return sum_by_scale<Curve, Team, Tails::student, Need::everything>(cohort, first, theta, noise);
  // Double precision is too rare to be worth loops of its own for the force.
  if constexpr (sizeof(typename Team::Real) == 4) {
    if (need == Need::force && !cohort.error.false_zeros)
      return sum_by_scale<Curve, Team, Tails::normal, Need::force>(cohort, first, theta, noise);
  }
  return sum_by_scale<Curve, Team, Tails::normal, Need::everything>(cohort, first, theta, noise);
}

template <class Curve, int count>
template <class Team, class V>
NADIR_DEVICE V OneCurve<Curve, count>::On<Team, V>::hold(const CohortView& /*cohort*/, Held held,
                                                         const Effects& theta, V early, V late,
                                                         Effects& moved) {
  return held == Held::levels ? hold_levels<Curve>(theta, early, late, moved)
                              : hold_by_first<Curve>(theta, late, moved);
}

template <class Curve, int count>
template <class Team, class V>
NADIR_DEVICE V OneCurve<Curve, count>::On<Team, V>::value(const V* natural, V t) {
  return value_of<Curve>(natural, t);
}

}  // namespace nadir
