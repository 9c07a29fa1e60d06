// Draws of alpha and omega given the patients' effects.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// Metropolis-Hastings for log omega, given `count` deviations whose squares sum to `squares`. The
/// proposal is the conjugate one, omega^2 = squares / chi-squared, by a single attempt of Marsaglia
/// and Tsang's (2000) method: a failed attempt does not depend on omega, so it can be a rejection.
NADIR_INLINE double draw_log_omega(const ScalePrior& prior, double log_omega, int count,
                                   double squares, double normal,
                                   const std::array<double, 4>& uniforms) {
  const double degrees = count < 2 ? 2 : count;
  const double d = degrees / 2 - 1.0 / 3;
  const double root = 1 + normal / std::sqrt(9 * d);
  const double cube = root * root * root;
  if (!(std::log(uniforms[2]) < 0.5 * normal * normal + d * (1 - cube + std::log(cube))))
    return log_omega;
  const double proposal = 0.5 * std::log(squares / (2 * d * cube));
  const double log_ratio = log_scale_prior(prior, proposal).log_density -
                           log_scale_prior(prior, log_omega).log_density +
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
    const double prior = 1 / lane::square(cohort.prior.alpha_sd[k]);
    const double precision = prior + cohort.patients * each;
    const double shift =
        (prior * (cohort.prior.alpha_mean[k] - alpha) + each * sums[k]) / precision +
        normals[0] / std::sqrt(precision);
    alpha += shift;
    const double squares =
        sums[effects + k] - 2 * shift * sums[k] + cohort.patients * shift * shift;
    log_omega = draw_log_omega(cohort.prior.omega[k], log_omega, cohort.patients, squares,
                               normals[1], uniforms);
  }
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
  lane::Totals<V, 3> totals;
  chain.team.each(cohort.patients, [&](int first) {
    const auto fit = Chain::Point::load(chain.state(first)).fit;
    const auto counted = chain.live(first) && lane::finite(fit.sigma_score);
    const Fields<typename Chain::Team> details(cohort.details, PatientField::count, first);
    totals[0] += lane::where(counted, fit.sigma_score);
    totals[1] += lane::where(counted, fit.proportional_score);
    totals[2] += lane::where(counted, details[PatientField::exact_visits]);
  });
  const auto sums = chain.team.sum(totals);
  SharedVector slopes{};
  shared_log_prior<Chain::effects>(cohort, chain.own.shared, slopes);
  for (int at = index.log_sigma(); at < index.used(cohort.error); ++at) {
    const double score = sums[at - index.log_sigma()] + slopes[at];
    chain.own.shared[at] += lane::clamp(score / (sums[2] + 50), -0.2, 0.2);
  }
  refresh_fits(chain);
}

}  // namespace nadir
