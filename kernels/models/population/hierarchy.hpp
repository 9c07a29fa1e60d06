// The population above the curves: theta_ik ~ Normal(alpha_k + x_i . beta_k, omega_k).
//
// With Baseline::first_value the last effect is instead a standard normal eta, and log m0 is the
// patient's anchor + xi eta. The posterior of xi reaches down to 0, where a centred log m0 could be
// neither sampled nor held in single precision. log xi takes the place of the last log omega.
#pragma once

#include "kernels/models/measurements.hpp"

namespace nadir {

/// Returns the log prior of the shared parameters, and adds its gradient.
template <int effects>
NADIR_INLINE double shared_log_prior(const CohortView& cohort, const SharedVector& shared,
                                     SharedVector& gradient) {
  double sum = 0;
  for (int d = 0; d < SharedIndex{effects}.used(cohort.error); ++d) {
    const PriorTerm term = log_prior_of(cohort.priors[d], shared[d]);
    sum += term.log_density;
    gradient[d] += term.slope;
  }
  return sum;
}

/// The shared parameters, as lanes use them.
template <int effects, class V>
struct PopulationLanes {
  static constexpr int m0 = effects - 1;

  Vector<V, effects> alpha;
  Vector<V, effects> omega;
  Vector<V, effects> inverse_omega;
  V log_omega_sum = V(0);
  V xi = V(1);
  bool anchored;
  Noise<V> noise;

  /// From a SharedVector, or from the same with a value for each lane.
  template <class Values>
  NADIR_INLINE PopulationLanes(const CohortView& cohort, const Values& shared)
      : anchored(cohort.baseline == Baseline::first_value) {
    const auto at = [&](int position) { return V(shared[position]); };
    constexpr SharedIndex in{effects};
    for (int k = 0; k < effects; ++k) {
      const bool standard = anchored && k == m0;
      const V log_omega = standard ? V(0) : at(in.log_omega(k));
      alpha[k] = standard ? V(0) : at(in.alpha(k));
      omega[k] = lane::exp(log_omega);
      inverse_omega[k] = V(1) / omega[k];
      log_omega_sum += log_omega;
    }
    if (anchored) xi = lane::exp(at(in.log_omega(m0)));
    noise = Noise<V>::from(cohort.error, {at(in.noise(0)), at(in.noise(1)), at(in.noise(2))});
  }
};

/// The density of the effects of the lanes that start at patient `first`, given the shared
/// parameters: the population's term plus the measurements'.
template <class Model, class Team>
class PatientDensity {
 public:
  using V = typename Team::Lane;
  static constexpr int effects = Model::effects;
  static constexpr int m0 = effects - 1;
  using Curve = typename Model::template On<Team>;
  using Effects = Vector<V, effects>;
  using Fit = Likelihood<V, effects>;
  using Scores = Vector<V, SharedIndex{effects}.size()>;

  /// `offset` is x_i . beta_k.
  NADIR_INLINE PatientDensity(const CohortView& cohort,
                              const PopulationLanes<effects, V>& population, int first,
                              const Effects& offset)
      : cohort_(cohort), population_(population), first_(first), mean_(population.alpha) {
    add_scaled(mean_, V(1), offset);
  }

  NADIR_INLINE const Effects& mean() const { return mean_; }
  NADIR_INLINE const PopulationLanes<effects, V>& population() const { return population_; }

  /// The same as theta, unless m0 is anchored.
  NADIR_INLINE Effects curve_effects(Effects theta) const {
    if (population_.anchored) {
      const Fields<Team> details(cohort_.details, PatientField::count, first_);
      theta[m0] = details[PatientField::anchor] + population_.xi * theta[m0];
    }
    return theta;
  }

  /// Completes a level-holding proposal, and returns its log Jacobian.
  NADIR_INLINE V hold(Held held, const Effects& theta, V early, V late, Effects& moved) const {
    return Curve::hold(cohort_, held, theta, early, late, moved);
  }

  NADIR_INLINE Fit fit(const Effects& theta, Need need = Need::everything) const {
    Fit result = Curve::likelihood(cohort_, first_, curve_effects(theta), population_.noise, need);
    result.gradient[m0] *= population_.xi;
    return result;
  }

  NADIR_INLINE Effects standardised(Effects theta) const {
    for (int k = 0; k < effects; ++k)
      theta[k] = (theta[k] - mean_[k]) * population_.inverse_omega[k];
    return theta;
  }

  NADIR_INLINE V log_density(const Effects& theta, const Fit& fit) const {
    const Effects z = standardised(theta);
    return fit.log_density - V(0.5) * dot(z, z) - population_.log_omega_sum;
  }

  NADIR_INLINE Effects gradient(const Effects& theta, const Fit& fit) const {
    const Effects z = standardised(theta);
    Effects result = fit.gradient;
    for (int k = 0; k < effects; ++k) result[k] -= z[k] * population_.inverse_omega[k];
    return result;
  }

  /// The gradient of log_density in the shared parameters.
  NADIR_INLINE Scores scores(const Effects& theta, const Fit& fit) const {
    constexpr SharedIndex index{effects};
    const Effects z = standardised(theta);
    Scores result;
    for (int k = 0; k < effects; ++k) {
      result[index.alpha(k)] = z[k] * population_.inverse_omega[k];
      result[index.log_omega(k)] = z[k] * z[k] - V(1);
    }
    if (population_.anchored) {
      result[index.alpha(m0)] = V(0);
      result[index.log_omega(m0)] = fit.gradient[m0] * theta[m0];
    }
    for (int p = 0; p < max_noise_parameters; ++p) result[index.noise(p)] = fit.scores[p];
    return result;
  }

 private:
  const CohortView& cohort_;
  const PopulationLanes<effects, V>& population_;
  int first_;
  Effects mean_;
};

}  // namespace nadir
