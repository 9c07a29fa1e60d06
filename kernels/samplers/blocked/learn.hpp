// Learns each patient's shear, metric and fields from the lessons of all a fit's chains.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// The lanes that start at one patient, across the lessons.
template <class Model, class Team>
class Pupil {
 public:
  using V = typename Team::Lane;
  using Real = typename Team::Real;
  static constexpr int effects = Model::effects;
  static constexpr int shared = SharedIndex{effects}.size();
  static constexpr int features = TuningFields{effects}.features();
  using Effects = Vector<V, effects>;
  using Matrix = Symmetric<V, effects>;

  NADIR_INLINE Pupil(const BlockedView& view, int first)
      : view_(view),
        first_(first),
        lessons_(view.teachers * view.draws),
        share_(Real(1) / static_cast<Real>(lessons_)),
        tuning_(view.tuning, TuningFields{effects}.size(), first) {}

  /// Gives every chain the chains' mean step. Early in warm-up, a patient whose likelihood is far
  /// below that in the best chain is stranded in a minor mode, and takes the best chain's effects.
  NADIR_OUTLINE void pool_chains(Stranded stranded) const {
    constexpr StateFields at{effects};

    auto best = PatientPoint<V, effects>::load(state(0));
    V log_step(0);
    for (int chain = 0; chain < view_.chains; ++chain) {
      const auto point = PatientPoint<V, effects>::load(state(chain));
      best.take(point.fit.log_density > best.fit.log_density || !lane::finite(best.fit.log_density),
                point);
      log_step += state(chain)[at.log_step()] / V(static_cast<Real>(view_.chains));
    }
    for (int chain = 0; chain < view_.chains; ++chain) {
      state(chain).set(at.log_step(), lane::clamp(log_step, V(-4), V(0.5)));
      if (stranded == Stranded::keep) continue;
      auto point = PatientPoint<V, effects>::load(state(chain));
      point.take(!(point.fit.log_density > best.fit.log_density - V(12)), best);
      point.store(state(chain));
    }
  }

  /// Regresses an effect on the earlier effects and their bends.
  template <int effect = Shear<Model, V>::first_sheared>
  NADIR_OUTLINE void learn_shear() const {
    constexpr int terms = 2 * effect;
    const auto c = moments<terms + 1>([&](int lesson) {
                     const Effects theta = lesson_theta(lesson);
                     const auto bends = Shear<Model, V>::bends_at(theta);
                     Vector<V, terms + 1> row;
                     for (int j = 0; j < effect; ++j) {
                       row[j] = bends.value[j];
                       row[effect + j] = theta[j];
                     }
                     row[terms] = theta[effect];
                     return row;
                   }).covariance;
    Symmetric<V, terms> normal;
    Vector<V, terms> target;
    for (int i = 0; i < triangle_size(terms); ++i) normal.cells[i] = c.cells[i];
    for (int j = 0; j < terms; ++j) {
      normal(j, j) *= V(Real(1.0001));
      target[j] = -c(terms, j);
    }
    // A bend must earn its place: the ridge on it grows with the variance that is left unexplained.
    const Vector<V, terms> explained = cholesky(normal).solve(target);
    const V unexplained = lane::max(V(1) - dot(explained, explained) / c(terms, terms), V(0));
    for (int j = 0; j < effect; ++j) normal(j, j) *= V(1) + V(40) * share_ * unexplained;
    const auto factor = cholesky(normal);
    const auto multiples = factor.solve_transposed(factor.solve(target));

    const V longest =
        Fields<Team>(view_.cohort.details, PatientField::count, first_)[PatientField::last_time];
    for (int j = 0; j < effect; ++j) {
      const V most = j < Shear<Model, V>::first_sheared ? longest : V(1.5);
      const V least = j == Model::rho_s ? -most : V(0);
      tuning_.set(TuningFields{effects}.shear() + Shear<Model, V>::position(effect, j),
                  lane::where(lane::finite(multiples[j]), lane::clamp(multiples[j], least, most)));
    }
    if constexpr (effect + 1 < effects) learn_shear<effect + 1>();
  }

  /// The metric M with M Cov(z) M = Cov(gradient), as in nutpie (Seyboldt et al.). It is exact for
  /// a normal posterior from very few lessons.
  NADIR_OUTLINE void learn_metric() const {
    constexpr TuningFields at{effects};
    const auto shear = Frame<Model, V>::load(tuning_).shear;
    const auto positions = moments<effects>([&](int lesson) {
      const Effects theta = lesson_theta(lesson);
      return shear.sheared(theta, shear.bends_at(theta));
    });
    Matrix inverse_metric = positions.covariance;
    Matrix metric =
        moments<effects>([&](int lesson) {
          return shear.pulled(lesson_gradient(lesson), shear.bends_at(lesson_theta(lesson)));
        }).covariance;
    Symmetric<V, 2> rates{
        {inverse_metric(0, 0) * V(1.001), inverse_metric(1, 0), inverse_metric(1, 1) * V(1.001)}};
    const auto rates_factor = cholesky(inverse(rates)).lower.cells;
    keep_where(lane::finite(dot(rates_factor, rates_factor)), at.rates(), rates_factor);
    // A ridge keeps both invertible, even for a patient who never moved.
    const Matrix old{tuning_.template get<triangle_size(effects)>(at.metric())};
    const V ridge(sizeof(Real) == 4 ? 2e-5 : 1e-10);
    for (int k = 0; k < effects; ++k) {
      metric(k, k) += ridge * (metric(k, k) + old(k, k));
      inverse_metric(k, k) += ridge * (inverse_metric(k, k) + V(1) / old(k, k));
    }
    // Denman and Beavers' iteration, to the geometric mean of one and the other's inverse.
    for (int round = 0; round < 12; ++round) {
      const Matrix from_gradients = inverse(metric);
      add_scaled(metric.cells, V(1), inverse(inverse_metric).cells);
      add_scaled(inverse_metric.cells, V(1), from_gradients.cells);
      for (V& cell : metric.cells) cell *= V(0.5);
      for (V& cell : inverse_metric.cells) cell *= V(0.5);
    }
    const Factor<V, effects> factor = cholesky(metric);
    const auto sound = lane::finite(dot(factor.lower.cells, factor.lower.cells) +
                                    dot(positions.mean, positions.mean));
    keep_where(sound, at.metric(), metric.cells);
    keep_where(sound, at.factor(), factor.lower.cells);
    keep_where(sound, at.centre(), positions.mean);
  }

  /// For each shared parameter, the field that leaves the patient's density flattest along it: a
  /// regression of its score on the features, which have mean 0 by Stein's identity.
  NADIR_OUTLINE void learn_fields() const {
    const auto frame = Frame<Model, V>::load(tuning_);
    const auto rates =
        moments<features>([&](int lesson) { return lesson_features(frame, lesson); });
    std::array<Vector<V, features>, shared> targets;
    for (auto& target : targets) target = filled<V, features>(V(0));
    for (int lesson = 0; lesson < lessons_; ++lesson) {
      auto centred = lesson_features(frame, lesson);
      add_scaled(centred, V(-1), rates.mean);
      const auto scores = lesson_scores(lesson);
      for (int d = 0; d < shared; ++d) add_scaled(targets[d], -share_ * scores[d], centred);
    }
    Symmetric<V, features> normal = rates.covariance;
    for (int i = 0; i < features; ++i) normal(i, i) += V(3) * share_ * (normal(i, i) + V(1));
    const auto factor = cholesky(normal);
    for (int d = 0; d < shared; ++d) {
      const auto field = factor.solve_transposed(factor.solve(targets[d]));
      tuning_.set(TuningFields{effects}.flow(d),
                  select_each(lane::finite(dot(field, field)), field, filled<V, features>(V(0))));
    }
  }

  /// The same regression with one feature an effect, for the partial non-centring of NUTS.
  NADIR_OUTLINE void learn_following() const {
    constexpr TuningFields at{effects};
    for (int k = 0; k < effects; ++k) {
      const auto c = moments<2>([&](int lesson) {
                       return Vector<V, 2>{lesson_gradient(lesson)[k], lesson_scores(lesson)[k]};
                     }).covariance;
      const V following = -c(1, 0) / c(0, 0);
      tuning_.set(at.following() + k,
                  lane::where(lane::finite(following), lane::clamp(following, V(0), V(1))));
      V mean(0);
      for (int chain = 0; chain < view_.chains; ++chain) {
        mean += V(static_cast<Real>(view_.chain_states[chain].shared[k])) +
                state(chain)[StateFields{effects}.offset() + k];
      }
      tuning_.set(at.usual_mean() + k, mean / V(static_cast<Real>(view_.chains)));
    }
  }

  /// E[G G'] under the fields as they now are. A patient whom the model fits badly pulls hard on
  /// the SDs but adds no such curvature, so the mean pull counts only as far as is plausible.
  NADIR_OUTLINE Symmetric<V, shared> information() const {
    constexpr SharedIndex index{effects};
    const auto frame = Frame<Model, V>::load(tuning_);
    auto forces = moments<shared>([&](int lesson) {
      const auto rates = lesson_features(frame, lesson);
      auto force = lesson_scores(lesson);
      for (int d = 0; d < shared; ++d)
        force[d] += dot(rates, tuning_.template get<features>(TuningFields{effects}.flow(d)));
      return force;
    });
    const V visits =
        Fields<Team>(view_.cohort.details, PatientField::count, first_)[PatientField::exact_visits];
    for (int d = index.log_omega(0); d < shared; ++d) {
      const V most = V(3) * lane::sqrt(d < index.log_sigma() ? V(2) : visits + V(1));
      forces.mean[d] = lane::clamp(forces.mean[d], -most, most);
    }
    forces.covariance.add_outer(forces.mean);
    return forces.covariance;
  }

 private:
  template <int n>
  struct Moments {
    Vector<V, n> mean = filled<V, n>(V(0));
    Symmetric<V, n> covariance;
  };

  /// Two passes, since single precision cannot afford a difference of raw moments.
  template <int n, class Observe>
  NADIR_INLINE Moments<n> moments(Observe observe) const {
    Moments<n> result;
    for (int lesson = 0; lesson < lessons_; ++lesson)
      add_scaled(result.mean, share_, observe(lesson));
    for (int lesson = 0; lesson < lessons_; ++lesson) {
      Vector<V, n> centred = observe(lesson);
      add_scaled(centred, V(-1), result.mean);
      result.covariance.add_outer(centred);
    }
    for (V& cell : result.covariance.cells) cell *= share_;
    return result;
  }

  template <std::size_t n>
  NADIR_INLINE void keep_where(lane::Mask<V> mask, int field, const Vector<V, n>& values) const {
    tuning_.set(field, select_each(mask, values, tuning_.template get<n>(field)));
  }

  NADIR_INLINE Fields<Team> state(int chain) const {
    return block_fields<Team>(view_.states, chain, view_.padded_patients,
                              StateFields{effects}.size(), first_);
  }

  template <int n>
  NADIR_INLINE Vector<V, n> lesson_fields(int lesson, int field) const {
    return block_fields<Team>(view_.lessons, lesson, view_.padded_patients,
                              LessonFields{effects}.size(), first_)
        .template get<n>(field);
  }
  NADIR_INLINE Effects lesson_theta(int lesson) const {
    return lesson_fields<effects>(lesson, LessonFields{effects}.theta());
  }
  NADIR_INLINE Effects lesson_gradient(int lesson) const {
    return lesson_fields<effects>(lesson, LessonFields{effects}.gradient());
  }
  NADIR_INLINE Vector<V, shared> lesson_scores(int lesson) const {
    return lesson_fields<shared>(lesson, LessonFields{effects}.scores());
  }

  NADIR_OUTLINE Vector<V, features> lesson_features(const Frame<Model, V>& frame,
                                                    int lesson) const {
    const Effects theta = lesson_theta(lesson);
    const auto bends = frame.shear.bends_at(theta);
    return frame.features(frame.whitened(theta, bends),
                          frame.whitened_gradient(lesson_gradient(lesson), bends));
  }

  const BlockedView& view_;
  int first_;
  int lessons_;
  V share_;
  Fields<Team> tuning_;
};

/// Tunes one slice of a fit's patients.
template <class Model>
struct BlockedLearning {
  using View = LearningView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int slice) {
    using V = typename Team::Lane;
    constexpr int cells = triangle_size(SharedIndex{Model::effects}.size());
    const BlockedView& fit = *view.fit;
    const int begin = slice * slice_patients;
    const int end = lane::min(begin + slice_patients, fit.cohort.patients);

    lane::Totals<V, cells + Model::effects> totals;
    team.each(end - begin, [&](int offset) {
      const Pupil<Model, Team> pupil(fit, begin + offset);
      pupil.pool_chains(view.stranded);
      if (view.syllabus == Syllabus::everything) pupil.learn_shear();
      pupil.learn_metric();
      if (view.syllabus == Syllabus::everything) {
        pupil.learn_fields();
        pupil.learn_following();
      }
      const auto information = pupil.information();
      const auto counted = lane::below<V>(begin + offset, end) &&
                           lane::finite(dot(information.cells, information.cells));
      for (int cell = 0; cell < cells; ++cell)
        totals[cell] += lane::where(counted, information.cells[cell]);
      const Fields<Team> tuning(fit.tuning, TuningFields{Model::effects}.size(), begin + offset);
      for (int k = 0; k < Model::effects; ++k) {
        totals[cells + k] += lane::where(
            counted, lane::square(V(1) - tuning[TuningFields{Model::effects}.following() + k]));
      }
    });
    const auto sums = team.sum(totals);
    if (!team.leader()) return;
    for (int cell = 0; cell < cells; ++cell) view.information[slice].carry.cells[cell] = sums[cell];
    for (int k = 0; k < Model::effects; ++k) view.information[slice].informed[k] = sums[cells + k];
  }
};

}  // namespace nadir
