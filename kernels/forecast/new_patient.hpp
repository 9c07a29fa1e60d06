// Samples a new patient's effects together with the choice of a saved draw of the population. The
// draws are equally likely before the patient's data, and the data reweight them, so the target is
// the posterior of a joint refit.
#pragma once

#include "kernels/forecast/new_patient_view.hpp"
#include "kernels/models/curves.hpp"
#include "kernels/samplers/blocked/learn.hpp"
#include "kernels/samplers/blocked/patient_moves.hpp"

namespace nadir {

/// The blocked sampler's Chain, but each lane has a population of its own.
template <class Model, class Team>
struct NewPatientLanes : Chain<Model, Team> {
  using V = typename Team::Lane;
  using Real = typename Team::Real;
  using Point = typename Chain<Model, Team>::Point;
  static constexpr int effects = Model::effects;
  static constexpr SharedIndex in{effects};

  const NewPatientView& patient;

  NADIR_INLINE Fields<Team> chosen(int first) const { return {patient.chosen, 1, first}; }

  /// Calls body(density) under each lane's own draw of the population.
  template <class Body>
  NADIR_INLINE void given(int first, V draw, Body&& body) const {
    const lane::Elements<V> draws = lane::elements(draw);
    const auto gather = [&](const float* values, int stride) {
      return lane::generate<V>([&](int i) { return values[static_cast<int>(draws[i]) * stride]; });
    };
    std::array<V, max_shared> shared;
    for (int d = 0; d < max_shared; ++d) shared[d] = gather(patient.population + d, max_shared);
    shared[in.log_sigma()] += V(static_cast<Real>(patient.log_heat));
    shared[in.log_proportional()] += V(static_cast<Real>(patient.log_heat));
    Vector<V, effects> offset = filled<V, effects>(V(0));
    for (int k = 0; patient.offsets != nullptr && k < effects; ++k) {
      offset[k] = gather(patient.offsets + k * patient.population_draws, 1);
    }
    const Population<Model, V> population(patient.fit.cohort, shared);
    body(PatientDensity<Model, Team>(patient.fit.cohort, population, first, offset));
  }

  template <class Body>
  NADIR_INLINE void each_patient(const SharedVector& /*unused*/, Body&& body) const {
    each_lane(body);
  }

  template <class Body>
  NADIR_INLINE void each_lane(Body&& body) const {
    this->team.each(new_patient_chains, [&](int first) {
      given(first, chosen(first)[0], [&](const auto& density) { body(first, density); });
    });
  }

  NADIR_OUTLINE void refresh() const {
    each_lane([&](int first, const auto& density) {
      Point point = Point::load(this->state(first));
      point.fit = density.fit(point.theta);
      point.store(this->state(first));
    });
  }

  /// Proposes any of the saved draws, with the effects held.
  NADIR_OUTLINE void change_population() const {
    constexpr std::uint32_t move = 1U << 16U;  // beyond every BlockedMove
    each_lane([&](int first, const auto& density) {
      const std::array<V, 4> uniform = this->random.template uniforms<V>(move, first);
      const V count(static_cast<Real>(patient.population_draws));
      const V draw = lane::min(uniform[0] * count, count - V(1));
      Point point = Point::load(this->state(first));
      given(first, draw, [&](const auto& proposed) {
        const Point proposal{point.theta, proposed.fit(point.theta)};
        const auto accepted =
            uniform[1] < acceptance(proposed.log_density(point.theta, proposal.fit) -
                                    density.log_density(point.theta, point.fit));
        point.take(accepted, proposal);
        point.store(this->state(first));
        chosen(first).set(0, lane::select(accepted, draw, chosen(first)[0]));
      });
    });
  }

  /// Each chain's draw is a lesson for every lane, so that all learn one tuning.
  NADIR_OUTLINE void teach(int draw) const {
    constexpr LessonFields at{effects};
    const BlockedView& fit = patient.fit;
    each_lane([&](int first, const auto& density) {
      const Point point = Point::load(this->state(first));
      const auto broadcast = [&](int field, V x) {
        const lane::Elements<V> values = lane::elements(x);
        for (int i = 0; i < lane::size<V>; ++i) {
          const int lesson = (first + i) * fit.draws + draw;
          for (int to = 0; to < new_patient_chains; to += lane::size<V>) {
            block_fields<Team>(fit.lessons, lesson, fit.padded_patients, at.size(), to)
                .set(field, V(values[i]));
          }
        }
      };
      const auto gradient = density.gradient(point.theta, point.fit);
      for (int k = 0; k < effects; ++k) {
        broadcast(at.theta() + k, point.theta[k]);
        broadcast(at.gradient() + k, gradient[k]);
      }
    });
  }

  NADIR_OUTLINE void record(int draw, double acceptance_rate) const {
    const BlockedView& fit = patient.fit;
    each_lane([&](int first, const auto& density) {
      const auto put = [&](int column, V x) {
        const lane::Elements<V> values = lane::elements(x);
        for (int i = 0; i < lane::size<V>; ++i) {
          const auto row = static_cast<std::size_t>(first + i) * fit.draws + draw;
          fit.output[row * fit.output_columns + column] = static_cast<float>(values[i]);
        }
      };
      const Point point = Point::load(this->state(first));
      const auto theta = density.curve_effects(point.theta);
      for (int k = 0; k < effects; ++k) put(k, natural_scale(effect_kind<Model>(k), theta[k]));
      const Noise<V>& noise = density.population().noise;
      using Column = NewPatientColumn;
      put(effects + Column::sigma, V(1) / noise.inverse_sigma);
      put(effects + Column::proportional,
          lane::sqrt(noise.relative_variance) / noise.inverse_sigma);
      put(effects + Column::noise_score, point.fit.sigma_score + point.fit.proportional_score);
      put(effects + Column::acceptance_rate, V(static_cast<Real>(acceptance_rate)));
      put(effects + Column::diverging, V(0));
    });
  }
};

/// Runs all the chains through a window, and then learns from it if it had teachers.
struct NewPatientKernel {
  using View = NewPatientView;
  static constexpr int block_threads = 32;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int /*index*/) {
    visit_curve(view.curve, [&](auto model) { run_curve<decltype(model)>(team, view); });
  }

  template <class Model, TeamLike Team>
  NADIR_INLINE static void run_curve(Team& team, const View& view) {
    const BlockedView& fit = view.fit;
    NewPatientLanes<Model, Team> lanes{{team, fit, 0, {}, {fit.key, 0, fit.first_sweep}}, view};
    lanes.refresh();
    const int sweeps = fit.lead_in + fit.draws * fit.thin;
    for (int done = 1; done <= sweeps; ++done, ++lanes.random.iteration) {
      if (fit.phase != Phase::sample) {
        lanes.adaptation_rate = fit.phase == Phase::settle ? 1 : 4.0 / (done + 4);
      }
      const PatientTally tally = move_patients(lanes);
      lanes.change_population();
      const int counted = done - fit.lead_in;
      if (counted <= 0 || counted % fit.thin != 0) continue;
      if (fit.phase == Phase::sample) {
        lanes.record(counted / fit.thin - 1, tally.acceptance);
      } else {
        lanes.teach(counted / fit.thin - 1);
      }
    }
    if (fit.phase == Phase::sample || fit.draws == 0) return;
    team.sync();
    team.each(new_patient_chains, [&](int first) {
      const Pupil<Model, Team> pupil(fit, first);
      if (fit.phase == Phase::adapt) pupil.learn_shear();
      pupil.learn_metric();
    });
  }
};

}  // namespace nadir
