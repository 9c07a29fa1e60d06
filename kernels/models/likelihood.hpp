// A patient's log likelihood and its gradient in one pass over the visits, for any curve.
#pragma once

#include "kernels/math/normal.hpp"
#include "kernels/math/staggered.hpp"
#include "kernels/math/triangular.hpp"
#include "kernels/models/cohort_view.hpp"
#include "kernels/models/curve.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

template <class V>
struct Noise {
  V log_sigma;
  V inverse_sigma;
  V relative_variance;  ///< (b / sigma)^2, for combined error

  NADIR_INLINE static Noise from(V log_sigma, V log_proportional) {
    return {log_sigma, lane::exp(-log_sigma), lane::exp(V(2) * (log_proportional - log_sigma))};
  }
};

template <class V, int effects>
struct Likelihood {
  V log_density;
  Vector<V, effects> gradient;
  V sigma_score;         ///< the derivative in log sigma
  V proportional_score;  ///< in log b

  static constexpr int fields = effects + 3;

  template <class Team>
  NADIR_INLINE static Likelihood load(const Fields<Team>& row, int field) {
    return {row[field], row.template get<effects>(field + 1), row[field + effects + 1],
            row[field + effects + 2]};
  }
  template <class Team>
  NADIR_INLINE void store(const Fields<Team>& row, int field) const {
    row.set(field, log_density);
    row.set(field + 1, gradient);
    row.set(field + effects + 1, std::array{sigma_score, proportional_score});
  }
};

/// The inner steps of a trajectory need only a force that is close to the gradient, since the
/// accept step corrects it. That saves the logarithms, and most of a censored visit's cost.
enum class Need { force, everything };

/// Sums over one patient's visits. With z the standardised residual, an exact value adds
/// -z^2 / 2 - log sd, and a censored one log Phi(z).
template <class Curve, class V, ErrorModel error, Need need>
struct VisitSums {
  using Parts = typename Curve::Parts;
  /// Then z and all that follows from it are sigma times too large for exact visits, until
  /// `end_exact` divides once.
  static constexpr bool constant_sd = error != ErrorModel::combined;

  Parts parts = filled<V, std::tuple_size_v<Parts>>(V(0));
  Parts timed_parts = parts;
  V log_density = V(0);
  V noise_score = V(0);  ///< the derivative in log sigma and log b together, less -1 an exact visit
  V proportional_score = V(0);
  V pending = V(1);  ///< a product whose logarithm is to be taken from log_density

  template <bool censored>
  NADIR_INLINE void add(const CurveValue<Parts, V>& value, const Noise<V>& noise, V time, V y) {
    const lane::Mask<V> present = lane::is_number(y);
    const auto& [f, visit_parts] = value;

    V shrink(1);  // sigma / sd
    if constexpr (!constant_sd) shrink = V(1) / lane::sqrt(V(1) + noise.relative_variance * f * f);
    V z = error == ErrorModel::lognormal ? y - lane::log(f) : y - f;
    if constexpr (censored || !constant_sd) z *= noise.inverse_sigma * shrink;
    z = lane::where(present, z);

    V pull = z;  // minus the derivative in z
    if constexpr (censored && need == Need::force) {
      pull = lane::where(present, -lane::rough_cdf_slope(z));
    } else if constexpr (censored) {
      const auto cdf = lane::normal_cdf(z);
      pull = lane::where(present, -cdf.slope);
      log_density += lane::where(present, cdf.exponent);
      pending *= lane::select(present, cdf.divisor, V(1));
    } else if constexpr (!constant_sd && need == Need::everything) {
      log_density += lane::where(present, lane::log(shrink));
    }
    noise_score += pull * z;

    V weight = pull;  // sigma times the derivative in f
    if constexpr (error == ErrorModel::lognormal) weight = pull / f;
    if constexpr (!constant_sd) {
      const V sd_score = lane::where(present, censored ? pull * z : pull * z - V(1));
      const V log_sd_slope = noise.relative_variance * f * shrink * shrink;
      weight = pull * shrink + sd_score * log_sd_slope / noise.inverse_sigma;
      proportional_score += sd_score * log_sd_slope * f;
    }
    add_scaled(parts, weight, visit_parts);
    add_scaled(timed_parts, weight * time, visit_parts);
  }

  /// Between the exact visits and the censored ones.
  NADIR_INLINE void end_exact(const Noise<V>& noise) {
    if constexpr (constant_sd) {
      scale_parts(noise.inverse_sigma);
      noise_score *= lane::square(noise.inverse_sigma);
    }
    log_density -= V(0.5) * noise_score;
  }

  NADIR_INLINE void scale_parts(V factor) {
    for (V& sum : parts) sum *= factor;
    for (V& sum : timed_parts) sum *= factor;
  }
};

template <class Model, class Team, ErrorModel error, Need need, class V = typename Team::Lane>
NADIR_INLINE Likelihood<V, Model::effects> sum_visits(const CohortView& cohort, int first,
                                                      const Vector<V, Model::effects>& theta,
                                                      const Noise<V> noise) {
  // The noise is a copy so that a GPU keeps it in registers.
  using Curve = typename Model::template Curve<V>;
  const Curve curve(theta);
  VisitSums<Curve, V, error, need> sums;

  const PackRows rows = cohort.packs[first / Team::width];
  constexpr int stride = VisitField::count * Team::width;
  const auto* visit = cohort.visits.as<typename Team::Real>() +
                      static_cast<std::size_t>(rows.first) * stride + first % Team::width;
  const auto read = [&](int row, int field) {
    return lane::load<V>(visit + row * stride + field * Team::width);
  };
  const auto evaluate = [&](int row) NADIR_INLINE_LAMBDA {
    return curve.value(read(row, VisitField::time));
  };
  staggered(rows.exact, evaluate, [&](int row, const auto& value) NADIR_INLINE_LAMBDA {
    sums.template add<false>(value, noise, read(row, VisitField::time),
                             read(row, VisitField::value));
  });
  sums.end_exact(noise);
  visit += rows.exact * stride;
  staggered(rows.censored, evaluate, [&](int row, const auto& value) NADIR_INLINE_LAMBDA {
    sums.template add<true>(value, noise, read(row, VisitField::time),
                            read(row, VisitField::value));
    // Four divisors overflow only if each residual is a billion SDs.
    if (need == Need::everything && (row % 4 == 3 || row + 1 == rows.censored)) {
      sums.log_density -= lane::log(sums.pending);
      sums.pending = V(1);
    }
  });

  sums.scale_parts(noise.inverse_sigma);
  const auto gradient = curve.gradient(sums.parts, sums.timed_parts);
  if constexpr (need == Need::force) return {V(0), gradient, V(0), V(0)};
  const V exact =
      Fields<Team>(cohort.details, PatientField::count, first)[PatientField::exact_visits];
  return {sums.log_density - exact * noise.log_sigma, gradient,
          sums.noise_score - exact - sums.proportional_score, sums.proportional_score};
}

/// For the lanes that start at patient `first`. Overflow gives infinity or NaN, never a clamp.
template <class Model, class Team, Need need, class V = typename Team::Lane>
NADIR_OUTLINE Likelihood<V, Model::effects> likelihood(const CohortView& cohort, int first,
                                                       const Vector<V, Model::effects>& theta,
                                                       const Noise<V>& noise) {
  if (cohort.error == ErrorModel::additive) {
    return sum_visits<Model, Team, ErrorModel::additive, need>(cohort, first, theta, noise);
  }
  if (cohort.error == ErrorModel::combined) {
    return sum_visits<Model, Team, ErrorModel::combined, need>(cohort, first, theta, noise);
  }
  return sum_visits<Model, Team, ErrorModel::lognormal, need>(cohort, first, theta, noise);
}

}  // namespace nadir
