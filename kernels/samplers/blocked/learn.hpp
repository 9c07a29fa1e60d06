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
    const auto state = [&](int chain) {
      return block_fields<Team>(view_.states, chain, view_.padded_patients, at.size(), first_);
    };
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

  /// T, from regressing the sheared effect on rho_r and log rho_r; at most the follow-up.
  NADIR_OUTLINE void learn_shear() const {
    const auto terms = [&](int lesson) {
      const Effects theta = lesson_theta(lesson);
      return Vector<V, 3>{theta[Model::rho_r], lane::exp(theta[Model::rho_r]),
                          theta[Model::sheared]};
    };
    const auto c = moments<3>(terms).covariance;
    const V slope = (c(0, 0) * c(2, 1) - c(1, 0) * c(2, 0)) /
                    (c(0, 0) * c(1, 1) * V(1.0001) - c(1, 0) * c(1, 0));
    const V longest =
        Fields<Team>(view_.cohort.details, PatientField::count, first_)[PatientField::last_time];
    tuning_.set(TuningFields{effects}.shear(),
                lane::where(lane::finite(slope), lane::clamp(-slope, V(0), longest)));
  }

  /// The metric M with M Cov(z) M = Cov(gradient), as in nutpie (Seyboldt et al.). It is exact for
  /// a normal posterior from very few lessons.
  NADIR_OUTLINE void learn_metric() const {
    constexpr TuningFields at{effects};
    const Shear<Model, V> shear{tuning_[at.shear()]};
    const auto positions = moments<effects>([&](int lesson) {
      const Effects theta = lesson_theta(lesson);
      return shear.moved(theta, shear.lift(theta));
    });
    Matrix inverse_metric = positions.covariance;
    Matrix metric =
        moments<effects>([&](int lesson) {
          return shear.pulled(lesson_gradient(lesson), shear.lift(lesson_theta(lesson)));
        }).covariance;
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
  NADIR_OUTLINE void learn_fields(double shrink) const {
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
    for (int i = 0; i < features; ++i)
      normal(i, i) += V(static_cast<Real>(shrink)) * share_ * (normal(i, i) + V(1));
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
      const auto m = moments<3>([&](int lesson) {
        return Vector<V, 3>{lesson_gradient(lesson)[k], lesson_scores(lesson)[k],
                            lesson_theta(lesson)[k]};
      });
      const V following = -m.covariance(1, 0) / m.covariance(0, 0);
      const V variance(static_cast<Real>(lane::square(view_.usual_omega[k])));
      const V mean = m.mean[2] - variance * m.mean[1];
      const auto sound = lane::finite(following + mean);
      tuning_.set(at.following() + k, lane::where(sound, lane::clamp(following, V(0), V(1))));
      tuning_.set(at.usual_mean() + k, lane::where(sound, mean));
    }
  }

  /// E[G G'] under the fields as they now are.
  NADIR_OUTLINE Symmetric<V, shared> information() const {
    const auto frame = Frame<Model, V>::load(tuning_);
    Symmetric<V, shared> sum;
    for (int lesson = 0; lesson < lessons_; ++lesson) {
      const auto rates = lesson_features(frame, lesson);
      auto force = lesson_scores(lesson);
      for (int d = 0; d < shared; ++d)
        force[d] += dot(rates, tuning_.template get<features>(TuningFields{effects}.flow(d)));
      sum.add_outer(force);
    }
    for (V& cell : sum.cells) cell *= share_;
    return sum;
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
    const V lift = frame.shear.lift(theta);
    return frame.features(frame.whitened(theta, lift),
                          frame.whitened_gradient(lesson_gradient(lesson), lift));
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
    const int packs = fit.padded_patients / Team::width;
    const int begin = packs * slice / view.slices * Team::width;
    const int end = lane::min(packs * (slice + 1) / view.slices * Team::width, fit.cohort.patients);

    lane::Totals<V, cells> totals;
    team.each(end - begin, [&](int offset) {
      const Pupil<Model, Team> pupil(fit, begin + offset);
      pupil.pool_chains(view.stranded);
      if (view.syllabus == Syllabus::everything) pupil.learn_shear();
      pupil.learn_metric();
      if (view.syllabus == Syllabus::everything) {
        pupil.learn_fields(view.x[0]);
        pupil.learn_following();
      }
      const auto information = pupil.information();
      const auto counted = lane::below<V>(begin + offset, end) &&
                           lane::finite(dot(information.cells, information.cells));
      for (int cell = 0; cell < cells; ++cell)
        totals[cell] += lane::where(counted, information.cells[cell]);
    });
    const auto sums = team.sum(totals);
    for (int cell = 0; team.leader() && cell < cells; ++cell)
      view.information[slice][cell] = sums[cell];
  }
};

}  // namespace nadir
