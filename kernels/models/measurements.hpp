// The measurements' term of a patient's density, as the samplers see it. They know a curve's number
// of effects and nothing else, so a curve can change without their being compiled again.
#pragma once

#include "kernels/math/triangular.hpp"
#include "kernels/models/cohort_view.hpp"
#include "kernels/models/errors/noise.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

template <class V, int effects>
struct Likelihood {
  V log_density;
  Vector<V, effects> gradient;
  Vector<V, max_noise_parameters> scores;  ///< the derivatives in the error family's parameters

  template <class Team>
  NADIR_INLINE static Likelihood load(const Fields<Team>& row, int field) {
    return {row[field], row.template get<effects>(field + 1),
            row.template get<max_noise_parameters>(field + effects + 1)};
  }
  template <class Team>
  NADIR_INLINE void store(const Fields<Team>& row, int field) const {
    row.set(field, log_density);
    row.set(field + 1, gradient);
    row.set(field + effects + 1, scores);
  }
};

/// The inner steps of a trajectory need only a force that is close to the gradient, since the
/// accept step corrects it. That saves the logarithms, and most of a censored visit's cost.
enum class Need { force, everything };

/// The level-holding moves of kernels/models/curves/hooks.hpp.
enum class Held { levels, by_first };

/// A Model for the samplers: one curve. errors/likelihood.hpp defines it.
template <class Curve, int count>
struct OneCurve {
  static constexpr int effects = count;

  template <class Team, class V = typename Team::Lane>
  struct On {
    using Effects = Vector<V, count>;

    /// For the lanes that start at patient `first`. Overflow gives infinity or NaN, never a clamp.
    NADIR_DEVICE static Likelihood<V, count> likelihood(const CohortView& cohort, int first,
                                                        const Effects& theta, const Noise<V>& noise,
                                                        Need need);
    /// Completes a proposal, and returns its log Jacobian.
    NADIR_DEVICE static V hold(const CohortView& cohort, Held held, const Effects& theta, V early,
                               V late, Effects& moved);
    /// f(t), from the natural effects.
    NADIR_DEVICE static V value(const V* natural, V t);
  };
};

/// The Model that the samplers are compiled for: whichever curve with this many effects
/// `cohort.curve` names. registered_curves.hpp defines it.
template <int count>
struct RegisteredCurves {
  static constexpr int effects = count;

  template <class Team, class V = typename Team::Lane>
  struct On {
    using Effects = Vector<V, count>;

    NADIR_DEVICE static Likelihood<V, count> likelihood(const CohortView& cohort, int first,
                                                        const Effects& theta, const Noise<V>& noise,
                                                        Need need);
    NADIR_DEVICE static V hold(const CohortView& cohort, Held held, const Effects& theta, V early,
                               V late, Effects& moved);
  };
};

}  // namespace nadir
