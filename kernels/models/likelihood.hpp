// A patient's log likelihood and its gradient in one pass over the visits, for any curve.
#pragma once

#include "kernels/math/normal.hpp"
#include "kernels/math/triangular.hpp"
#include "kernels/models/cohort_view.hpp"
#include "kernels/team.hpp"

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

/// The inner steps of a trajectory need only the gradient, which saves the logarithms.
enum class Need { gradient, everything };

/// Sums over one patient's visits. With z the standardised residual, an exact value adds
/// -z^2 / 2 - log sd, and a censored one log Phi(z).
template <class Curve, class V, ErrorModel error, Need need>
struct VisitSums {
  typename Curve::Terms terms = filled<V, std::tuple_size_v<typename Curve::Terms>>(V(0));
  V log_density = V(0);
  V noise_score = V(0);  ///< the derivative in log sigma and log b together, less -1 an exact visit
  V proportional_score = V(0);
  V pending = V(1);  ///< a product whose logarithm belongs in log_density

  template <bool censored>
  NADIR_INLINE void add(const Curve& curve, const Noise<V>& noise, V time, V y) {
    const lane::Mask<V> present = lane::is_number(y);
    typename Curve::Terms visit_terms;
    const V f = curve.value(time, visit_terms);

    V shrink(1);  // sigma / sd
    if constexpr (error == ErrorModel::combined) {
      shrink = V(1) / lane::sqrt(V(1) + noise.relative_variance * f * f);
    }
    const V residual = error == ErrorModel::lognormal ? y - lane::log(f) : y - f;
    const V z = lane::where(present, residual * noise.inverse_sigma * shrink);

    V pull = z;  // minus the derivative in z
    if constexpr (censored) {
      const auto cdf = lane::normal_cdf(z);
      pull = lane::where(present, -cdf.slope);
      if constexpr (need == Need::everything) {
        log_density += lane::where(present, cdf.exponent);
        pending *= lane::select(present, cdf.factor, V(1));
      }
    } else if constexpr (need == Need::everything) {
      log_density -= V(0.5) * z * z;
      if constexpr (error == ErrorModel::combined)
        log_density += lane::where(present, lane::log(shrink));
    }
    noise_score += pull * z;

    V weight = pull;  // sigma times the derivative in f
    if constexpr (error == ErrorModel::lognormal) weight = pull / f;
    if constexpr (error == ErrorModel::combined) {
      const V sd_score = lane::where(present, censored ? pull * z : pull * z - V(1));
      const V log_sd_slope = noise.relative_variance * f * shrink * shrink;
      weight = pull * shrink + sd_score * log_sd_slope / noise.inverse_sigma;
      proportional_score += sd_score * log_sd_slope * f;
    }
    add_scaled(terms, weight, visit_terms);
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
  const auto time = [&] { return lane::load<V>(visit + VisitField::time * Team::width); };
  const auto value = [&] { return lane::load<V>(visit + VisitField::value * Team::width); };
  for (int row = 0; row < rows.exact; ++row, visit += stride) {
    sums.template add<false>(curve, noise, time(), value());
  }
  for (int row = 0; row < rows.censored; ++row, visit += stride) {
    sums.template add<true>(curve, noise, time(), value());
    // Four factors underflow only if each residual is a billion SDs.
    if (need == Need::everything && (row % 4 == 3 || row + 1 == rows.censored)) {
      sums.log_density += lane::log(sums.pending);
      sums.pending = V(1);
    }
  }

  for (V& term : sums.terms) term *= noise.inverse_sigma;
  if constexpr (need == Need::gradient) return {V(0), curve.gradient(sums.terms), V(0), V(0)};
  const V exact =
      Fields<Team>(cohort.details, PatientField::count, first)[PatientField::exact_visits];
  return {sums.log_density - exact * noise.log_sigma, curve.gradient(sums.terms),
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
