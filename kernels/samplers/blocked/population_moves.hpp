// The simple moves of the shared parameters: centred, non-centred, and the noise's first descent.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// Metropolis-Hastings for log omega, given `count` deviations whose squares sum to `squares`. The
/// proposal is the conjugate one, omega^2 = squares / chi-squared, by a single attempt of Marsaglia
/// and Tsang's (2000) method: a failed attempt does not depend on omega, so it can be a rejection.
NADIR_INLINE double draw_log_omega(const Prior& prior, double log_omega, int count, double squares,
                                   double normal, const std::array<double, 4>& uniforms) {
  const double degrees = count < 2 ? 2 : count;
  const double d = degrees / 2 - 1.0 / 3;
  const double root = 1 + normal / std::sqrt(9 * d);
  const double cube = root * root * root;
  if (!(std::log(uniforms[2]) < 0.5 * normal * normal + d * (1 - cube + std::log(cube))))
    return log_omega;
  const double proposal = 0.5 * std::log(squares / (2 * d * cube));
  const double log_ratio = log_prior_of(prior, proposal).log_density -
                           log_prior_of(prior, log_omega).log_density +
                           (degrees - count) * (proposal - log_omega);
  return std::log(uniforms[3]) < log_ratio ? proposal : log_omega;
}

template <class Chain>
NADIR_OUTLINE void draw_population(Chain& chain) {
  using V = typename Chain::V;
  constexpr int effects = Chain::effects;
  constexpr SharedIndex index{effects};
  const CohortView& cohort = chain.view.cohort;
  SharedVector& shared = chain.own.shared;

  lane::Totals<V, 2 * effects> totals;
  chain.each_patient(shared, [&](int first, const auto& density) {
    const auto theta = chain.state(first).template get<effects>(StateFields{effects}.theta());
    const auto live = chain.live(first);
    for (int k = 0; k < effects; ++k) {
      const V deviation = lane::where(live, theta[k] - density.mean()[k]);
      totals[k] += deviation;
      totals[effects + k] += deviation * deviation;
    }
  });
  const auto sums = chain.team.sum(totals);

  const int pooled = cohort.baseline == Baseline::pooled ? effects : effects - 1;
  for (int k = 0; k < pooled; ++k) {
    const auto uniforms = chain.random.template uniforms<double>(BlockedMove::population, k);
    const auto normals = RandomStream::normal_pair(uniforms[0], uniforms[1]);
    double& alpha = shared[index.alpha(k)];
    double& log_omega = shared[index.log_omega(k)];

    const double each = std::exp(-2 * log_omega);
    const double prior = 1 / lane::square(cohort.priors[index.alpha(k)].sd);
    const double precision = prior + cohort.patients * each;
    const double shift =
        (prior * (cohort.priors[index.alpha(k)].centre - alpha) + each * sums[k]) / precision +
        normals[0] / std::sqrt(precision);
    alpha += shift;
    const double squares =
        sums[effects + k] - 2 * shift * sums[k] + cohort.patients * shift * shift;
    log_omega = draw_log_omega(cohort.priors[index.log_omega(k)], log_omega, cohort.patients,
                               squares, normals[1], uniforms);
  }
}

/// Metropolis for a change of the shared parameters, with `follow(theta, density)` moving the
/// effects so that their own density, with its Jacobian, stays as it is.
template <class Chain, class Follow>
NADIR_INLINE void propose_shared(Chain& chain, const SharedVector& proposal, double uniform,
                                 Follow follow) {
  using V = typename Chain::V;
  lane::Total<V> change;
  chain.each_patient(proposal, [&](int first, const auto& density) {
    auto point = Chain::Point::load(chain.state(first));
    const V before = point.fit.log_density;
    follow(point.theta, density);
    point.fit = density.fit(point.theta);
    point.store(chain.state(first), StateFields{Chain::effects}.candidate());
    change += lane::where(chain.live(first), point.fit.log_density - before);
  });
  SharedVector unused{};
  const double log_ratio = team_sum(chain.team, change) + chain.log_prior(proposal, unused) -
                           chain.log_prior(chain.own.shared, unused);
  if (!(std::log(uniform) < log_ratio)) return;
  chain.own.shared = proposal;
  chain.accept_candidates();
}

/// Moves an effect's alpha and omega, holding every patient's standardised deviation. Where omega
/// nears 0, this leads out of the funnel, as no field learned at the usual omega does. It keeps to
/// omegas below the plan's bound, and so costs nothing where the data hold omega well above it.
template <class Chain>
NADIR_OUTLINE void move_non_centred(Chain& chain, int effect) {
  using V = typename Chain::V;
  constexpr SharedIndex index{Chain::effects};
  const double omega = std::exp(chain.own.shared[index.log_omega(effect)]);
  if (!(omega < chain.view.plan.funnel[effect])) return;
  const auto uniforms = chain.random.template uniforms<double>(BlockedMove::non_centred, effect);
  const double step = untuned_step(uniforms[0], uniforms[1], 3);
  // A shift, or a stretch about a point within two SDs: data often bound one flank alone.
  const bool stretches = chain.random.iteration % 3 != 0;
  const double factor = stretches ? std::exp(step) : 1;
  const double shift = stretches ? (4 * uniforms[3] - 2) * omega * (1 - factor) : step / 3;
  if (!(omega * factor < chain.view.plan.funnel[effect])) return;

  SharedVector proposal = chain.own.shared;
  proposal[index.alpha(effect)] += shift;
  if (stretches) proposal[index.log_omega(effect)] += step;
  propose_shared(chain, proposal, uniforms[2], [&](auto& theta, const auto& density) {
    using Real = typename Chain::Real;
    // An anchored m0 is non-centred already.
    if (effect + 1 == Chain::effects && density.population().anchored) return;
    const V mean = density.mean()[effect];
    theta[effect] =
        mean + V(static_cast<Real>(factor)) * (theta[effect] + V(static_cast<Real>(shift)) - mean);
  });
}

/// A random walk of the noise, so that it does not rest on the carry alone. Under combined error
/// either term may have no bearing on the data, and its logarithm then roams a long flat tail; so
/// may the share of false zeros.
template <class Chain>
NADIR_OUTLINE void move_noise(Chain& chain) {
  constexpr SharedIndex index{Chain::effects};
  const std::uint32_t turn = chain.random.iteration % 8;
  const ErrorFamily& error = chain.view.cohort.error;
  if (turn > 0 && error.parameters() == 1) return;
  const auto uniforms = chain.random.template uniforms<double>(BlockedMove::noise);
  SharedVector proposal = chain.own.shared;
  proposal[index.noise(static_cast<int>(uniforms[3] * error.parameters()))] +=
      untuned_step(uniforms[0], uniforms[1], turn == 0 ? chain.view.plan.noise_step : 4);
  propose_shared(chain, proposal, uniforms[2], [](auto& /*theta*/, const auto& /*density*/) {});
}

/// Recomputes every patient's likelihood, after the host or `settle_noise` changed what it rests
/// on.
template <class Chain>
NADIR_OUTLINE void refresh_fits(Chain& chain) {
  constexpr StateFields at{Chain::effects};
  chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
    const auto state = chain.state(first);
    density.fit(state.template get<Chain::effects>(at.theta())).store(state, at.fit());
  });
}

/// For Phase::settle: a damped step of the noise towards its mode. Falling slowly, it anneals the
/// patients into their main modes.
template <class Chain>
NADIR_OUTLINE void settle_noise(Chain& chain) {
  using V = typename Chain::V;
  constexpr SharedIndex index{Chain::effects};
  const CohortView& cohort = chain.view.cohort;
  lane::Totals<V, max_noise_parameters + 1> totals;
  chain.team.each(cohort.patients, [&](int first) {
    const auto fit = Chain::Point::load(chain.state(first)).fit;
    const auto counted = chain.live(first) && lane::finite(dot(fit.scores, fit.scores));
    const Fields<typename Chain::Team> details(cohort.details, PatientField::count, first);
    for (int p = 0; p < max_noise_parameters; ++p) totals[p] += lane::where(counted, fit.scores[p]);
    totals.back() += lane::where(counted, details[PatientField::exact_visits]);
  });
  const auto sums = chain.team.sum(totals);
  SharedVector slopes{};
  shared_log_prior<Chain::effects>(cohort, chain.own.shared, slopes);
  for (int p = 0; p < cohort.error.parameters(); ++p) {
    // The information on a small share of false zeros is about their number.
    const double information = p < cohort.error.scales()
                                   ? sums.back()
                                   : sums.back() * std::exp(chain.own.shared[index.noise(p)]);
    const double score = sums[p] + slopes[index.noise(p)];
    chain.own.shared[index.noise(p)] += lane::clamp(score / (information + 50), -0.2, 0.2);
  }
  refresh_fits(chain);
}

}  // namespace nadir
