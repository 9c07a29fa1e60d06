// The population above the curves: theta_ik ~ Normal(alpha_k + x_i . beta_k, omega_k).
//
// With Baseline::first_value the last effect is instead a standard normal eta, and log m0 is the
// patient's anchor + xi eta. The posterior of xi reaches down to 0, where a centred log m0 could be
// neither sampled nor held in single precision. log xi takes the place of the last log omega.
#pragma once

#include "kernels/models/likelihood.hpp"

namespace nadir {

struct PriorTerm {
  double log_density;
  double slope;
};

/// The density of x = log(sd), up to a constant.
NADIR_INLINE PriorTerm log_scale_prior(const ScalePrior& prior, double x) {
  if (prior.family == ScalePrior::Family::log_normal) {
    const double z = (x - std::log(prior.scale)) / prior.log_sd;
    return {-0.5 * z * z, -z / prior.log_sd};
  }
  const double squared = std::exp(2 * x) / (prior.scale * prior.scale);
  return {x - 0.5 * squared, 1 - squared};
}

/// Returns the log prior of the shared parameters, and adds its gradient.
template <int effects>
NADIR_INLINE double shared_log_prior(const CohortView& cohort, const SharedVector& shared,
                                     SharedVector& gradient) {
  constexpr SharedIndex index{effects};
  const PopulationPrior& prior = cohort.prior;
  double sum = 0;
  const auto add = [&](int at, PriorTerm term) {
    sum += term.log_density;
    gradient[at] += term.slope;
  };
  const auto add_scale = [&](int at, const ScalePrior& scale) {
    add(at, log_scale_prior(scale, shared[at]));
  };
  for (int k = 0; k < effects; ++k) {
    const double z = (shared[index.alpha(k)] - prior.alpha_mean[k]) / prior.alpha_sd[k];
    add(index.alpha(k), {-0.5 * z * z, -z / prior.alpha_sd[k]});
    add_scale(index.log_omega(k), prior.omega[k]);
  }
  add_scale(index.log_sigma(), prior.sigma);
  if (cohort.error == ErrorModel::combined) add_scale(index.log_proportional(), prior.proportional);
  return sum;
}

/// The shared parameters, as lanes use them.
template <class Model, class V>
struct Population {
  static constexpr int effects = Model::effects;

  Vector<V, effects> alpha;
  Vector<V, effects> omega;
  Vector<V, effects> inverse_omega;
  V log_omega_sum = V(0);
  V xi = V(1);
  bool anchored;
  Noise<V> noise;

  /// From a SharedVector, or from the same with a value for each lane.
  template <class Value>
  NADIR_INLINE Population(const CohortView& cohort, const std::array<Value, max_shared>& shared)
      : anchored(cohort.baseline == Baseline::first_value) {
    const auto at = [&](int position) { return V(shared[position]); };
    constexpr SharedIndex in{effects};
    for (int k = 0; k < effects; ++k) {
      const bool standard = anchored && k == Model::m0;
      const V log_omega = standard ? V(0) : at(in.log_omega(k));
      alpha[k] = standard ? V(0) : at(in.alpha(k));
      omega[k] = lane::exp(log_omega);
      inverse_omega[k] = V(1) / omega[k];
      log_omega_sum += log_omega;
    }
    if (anchored) xi = lane::exp(at(in.log_omega(Model::m0)));
    noise = Noise<V>::from(at(in.log_sigma()), at(in.log_proportional()));
  }
};

/// The density of the effects of the lanes that start at patient `first`, given the population.
template <class Model, class Team>
class PatientDensity {
 public:
  using V = typename Team::Lane;
  static constexpr int effects = Model::effects;
  using Effects = Vector<V, effects>;
  using Fit = Likelihood<V, effects>;
  using Scores = Vector<V, SharedIndex{effects}.size()>;

  /// `offset` is x_i . beta_k.
  NADIR_INLINE PatientDensity(const CohortView& cohort, const Population<Model, V>& population,
                              int first, const Effects& offset)
      : cohort_(cohort), population_(population), first_(first), mean_(population.alpha) {
    add_scaled(mean_, V(1), offset);
  }

  NADIR_INLINE const Effects& mean() const { return mean_; }
  NADIR_INLINE const Population<Model, V>& population() const { return population_; }

  /// The same as theta, unless m0 is anchored.
  NADIR_INLINE Effects curve_effects(Effects theta) const {
    if (population_.anchored) {
      const Fields<Team> details(cohort_.details, PatientField::count, first_);
      theta[Model::m0] = details[PatientField::anchor] + population_.xi * theta[Model::m0];
    }
    return theta;
  }

  template <Need need = Need::everything>
  NADIR_INLINE Fit fit(const Effects& theta) const {
    Fit result =
        likelihood<Model, Team, need>(cohort_, first_, curve_effects(theta), population_.noise);
    result.gradient[Model::m0] *= population_.xi;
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
      result[index.alpha(Model::m0)] = V(0);
      result[index.log_omega(Model::m0)] = fit.gradient[Model::m0] * theta[Model::m0];
    }
    result[index.log_sigma()] = fit.sigma_score;
    result[index.log_proportional()] = fit.proportional_score;
    return result;
  }

 private:
  const CohortView& cohort_;
  const Population<Model, V>& population_;
  int first_;
  Effects mean_;
};

}  // namespace nadir
