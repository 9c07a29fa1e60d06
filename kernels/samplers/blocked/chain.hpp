// One chain during a window: its shared parameters, and the way to its patients.
#pragma once

#include "kernels/math/random.hpp"
#include "kernels/samplers/blocked/frame.hpp"

namespace nadir {

/// A patient's effects with the likelihood there.
template <class V, int effects>
struct PatientPoint {
  Vector<V, effects> theta;
  Likelihood<V, effects> fit;

  template <class Team>
  NADIR_INLINE static PatientPoint load(const Fields<Team>& row, int field = 0) {
    return {row.template get<effects>(field), Likelihood<V, effects>::load(row, field + effects)};
  }
  template <class Team>
  NADIR_INLINE void store(const Fields<Team>& row, int field = 0) const {
    row.set(field, theta);
    fit.store(row, field + effects);
  }

  NADIR_INLINE void take(lane::Mask<V> mask, const PatientPoint& other) {
    theta = select_each(mask, other.theta, theta);
    fit = {lane::select(mask, other.fit.log_density, fit.log_density),
           select_each(mask, other.fit.gradient, fit.gradient),
           select_each(mask, other.fit.scores, fit.scores)};
  }
};

/// min(1, exp(log_ratio)), and 0 for NaN.
template <class V>
NADIR_INLINE V acceptance(V log_ratio) {
  return lane::where(lane::is_number(log_ratio), lane::exp(lane::min(log_ratio, V(0))));
}

/// A symmetric random-walk step, from two uniforms, of a tenth of `longest` to all of it.
NADIR_INLINE double untuned_step(double for_length, double for_sign, double longest) {
  return std::copysign(longest * std::exp(-std::numbers::ln10 * for_length), for_sign - 0.5);
}

template <class Team>
NADIR_INLINE Fields<Team> block_fields(Reals array, int block, int padded, int fields, int first) {
  return {array.as<typename Team::Real>() + static_cast<std::size_t>(block) * padded * fields,
          fields, first};
}

/// Fields of the patient at `place`, in every lane.
template <class Team, int n, class V = typename Team::Lane>
NADIR_INLINE Vector<V, n> fields_of_copy(Reals array, int place, int fields, int field) {
  Vector<V, n> values;
  for (int i = 0; i < n; ++i)
    values[i] =
        V(array.as<typename Team::Real>()[packed_index(place, field + i, fields, Team::width)]);
  return values;
}

template <class ModelType, class TeamType>
struct Chain {
  using Model = ModelType;
  using Team = TeamType;
  using V = typename Team::Lane;
  using Real = typename Team::Real;
  static constexpr int effects = Model::effects;
  using Point = PatientPoint<V, effects>;

  Team& team;
  const BlockedView& view;
  int index;
  BlockedChain own;  ///< every member holds a copy
  RandomStream random;
  double adaptation_rate = 0;

  NADIR_INLINE Fields<Team> state(int first) const {
    return block_fields<Team>(view.states, index, view.padded_patients, StateFields{effects}.size(),
                              first);
  }
  NADIR_INLINE Fields<Team> tuning(int first) const {
    return {view.tuning, TuningFields{effects}.size(), first};
  }
  NADIR_INLINE Frame<effects, V> frame(int first) const {
    return Frame<effects, V>::load(view.cohort, tuning(first));
  }
  NADIR_INLINE lane::Mask<V> live(int first) const {
    return lane::below<V>(first, view.cohort.patients);
  }

  NADIR_INLINE Real* column_array(int regression, int array) const {
    return view.regressions.template as<Real>() +
           (index * view.design.regressions + regression) * view.regression_size() +
           static_cast<std::size_t>(array) * view.padded_columns;
  }
  NADIR_INLINE Real* patient_array(int regression, int array) const {
    return column_array(regression, ColumnArray::count) +
           static_cast<std::size_t>(array) * view.padded_patients;
  }

  /// Of the shared parameters, with tau's prior where that rests on sigma. Adds its gradient.
  NADIR_INLINE double log_prior(const SharedVector& shared, SharedVector& gradient) const {
    constexpr int log_sigma = SharedIndex{effects}.noise(0);
    double sum = shared_log_prior<effects>(view.cohort, shared, gradient);
    for (int r = 0; view.design.sigma_power != 0 && r < view.design.regressions; ++r) {
      const double x = relative_log_tau(view.design, own.shrinkage[r], shared[log_sigma]);
      sum += log_half_t(x);
      gradient[log_sigma] -= view.design.sigma_power * log_half_t_slope(x);
    }
    return sum;
  }

  NADIR_INLINE void accept_candidates() const {
    team.each(view.cohort.patients, [&](int first) {
      Point::load(state(first), StateFields{effects}.candidate()).store(state(first));
    });
  }

  /// One number of each lane's own saved draw of the population, from [draw][stride].
  NADIR_INLINE static V gather(const float* values, int stride, V draw) {
    const lane::Elements<V> draws = lane::elements(draw);
    return lane::generate<V>([&](int i) { return values[static_cast<int>(draws[i]) * stride]; });
  }

  /// Beside saved draws, the chain's own shared parameters only widen the noise in early warm-up.
  NADIR_OUTLINE Vector<V, SharedIndex{effects}.size()> saved_shared(V draw) const {
    Vector<V, SharedIndex{effects}.size()> shared;
    for (int d = 0; d < SharedIndex{effects}.size(); ++d)
      shared[d] =
          gather(view.saved.shared + d, max_shared, draw) + V(static_cast<Real>(own.shared[d]));
    return shared;
  }

  /// Calls body(first, density) for all patients, given the shared parameters.
  template <class Body>
  NADIR_INLINE void each_patient(const SharedVector& shared, Body&& body) const {
    each_patient(shared, 0, view.cohort.patients, body);
  }
  template <class Body>
  NADIR_INLINE void each_patient_of(int slice, Body&& body) const {
    const int begin = slice * slice_patients;
    each_patient(own.shared, begin, lane::min(slice_patients, view.cohort.patients - begin), body);
  }
  template <class Body>
  NADIR_INLINE void each_patient(const SharedVector& shared, int begin, int count,
                                 Body&& body) const {
    constexpr StateFields at{effects};
    PopulationLanes<effects, V> population(view.cohort, shared);
    team.each(count, [&](int place) {
      const int first = begin + place;
      if (view.saved.draws > 0) load_saved(state(first)[at.saved_draw()], population);
      const auto offset = state(first).template get<effects>(at.offset());
      body(first, PatientDensity<Model, Team>(view.cohort, population, first, offset));
    });
  }

  NADIR_OUTLINE void load_saved(V draw, PopulationLanes<effects, V>& population) const {
    population = {view.cohort, saved_shared(draw)};
  }
};

}  // namespace nadir
