// Learns each patient's shear, metric and fields from a window of warm-up draws of all the chains.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// The lanes that start at one patient, across the window.
template <int effects, class Team>
class PatientAdaptation {
 public:
  using V = typename Team::Lane;
  using Real = typename Team::Real;
  static constexpr int shared = SharedIndex{effects}.size();
  static constexpr int features = TuningFields{effects}.features();
  using Effects = Vector<V, effects>;
  using Matrix = Symmetric<V, effects>;

  NADIR_INLINE PatientAdaptation(const BlockedView& view, int first)
      : view_(view),
        first_(first),
        copies_(view.saved.copies),
        draws_(view.kept_chains * view.draws * copies_),
        share_(Real(1) / static_cast<Real>(draws_)),
        tuning_(view.tuning, TuningFields{effects}.size(), first) {}

  /// Puts the chains' mean step, and the likeliest chain's point, in the first chain's spare
  /// fields.
  NADIR_OUTLINE void survey_chains() const {
    constexpr StateFields at{effects};
    const int chains = view_.chains * copies_;
    auto best = pooled<at.point_size()>(view_.states, at.size(), 0, 0);
    V log_step(0);
    for (int chain = 0; chain < chains; ++chain) {
      const auto point = pooled<at.point_size()>(view_.states, at.size(), chain, 0);
      best = select_each(point[at.fit()] > best[at.fit()] || !lane::finite(best[at.fit()]), point,
                         best);
      log_step += pooled<1>(view_.states, at.size(), chain, at.log_step())[0] /
                  V(static_cast<Real>(chains));
    }
    best.back() = log_step;
    state(0).set(at.candidate(), best);
  }

  /// Gives every chain that step. Early in warm-up, a patient whose likelihood is far below the
  /// best chain's is stranded in a minor mode, and takes its effects.
  NADIR_OUTLINE void pool_chains(Stranded stranded) const {
    constexpr StateFields at{effects};
    const auto best = state(0).template get<at.point_size()>(at.candidate());
    for (int chain = 0; chain < view_.chains; ++chain) {
      state(chain).set(at.log_step(), lane::clamp(best.back(), V(-4), V(0.5)));
      const auto own = state(chain).template get<effects>(at.theta());
      const auto sound = state(chain)[at.fit()] > best[at.fit()] - V(12);
      for (int k = 0; stranded == Stranded::replace && k < effects; ++k)
        state(chain).set(at.theta() + k, lane::select(sound, own[k], best[at.theta() + k]));
    }
  }

  /// Regresses an effect on the earlier effects and their bends.
  template <int effect = Shear<effects, V>::first_sheared>
  NADIR_OUTLINE void learn_shear() const {
    constexpr int terms = 2 * effect;
    const auto shear = Frame<effects, V>::load(view_.cohort, tuning_).shear;
    const auto c = moments<terms + 1>([&](int draw) {
                     const Effects theta = drawn_theta(draw);
                     const auto bends = shear.bends_at(theta);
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
      // An effect with no transform has no bend.
      normal(j, j) = lane::select(normal(j, j) > V(0), normal(j, j) * V(Real(1.0001)), V(1));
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
      // A rate acts for at most the follow-up, and growth or a share only raises the curve.
      const Rate rate = view_.cohort.rates[j];
      const V most = rate == Rate::none ? V(1.5) : longest;
      const V least =
          rate == Rate::growth || view_.cohort.transforms[j] == Transform::logit ? V(0) : -most;
      tuning_.set(TuningFields{effects}.shear() + Shear<effects, V>::position(effect, j),
                  lane::where(lane::finite(multiples[j]), lane::clamp(multiples[j], least, most)));
    }
    if constexpr (effect + 1 < effects) learn_shear<effect + 1>();
  }

  /// The metric M with M Cov(z) M = Cov(gradient), as in nutpie (Seyboldt et al.). It is exact for
  /// a normal posterior from very few draws.
  NADIR_OUTLINE void learn_metric() const {
    constexpr TuningFields at{effects};
    const auto shear = Frame<effects, V>::load(view_.cohort, tuning_).shear;
    const auto positions = moments<effects>([&](int draw) {
      const Effects theta = drawn_theta(draw);
      return shear.sheared(theta, shear.bends_at(theta));
    });
    Matrix inverse_metric = positions.covariance;
    Matrix metric = moments<effects>([&](int draw) {
                      return shear.pulled(drawn_gradient(draw), shear.bends_at(drawn_theta(draw)));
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
    const auto frame = Frame<effects, V>::load(view_.cohort, tuning_);
    const auto rates = moments<features>([&](int draw) { return drawn_features(frame, draw); });
    std::array<Vector<V, features>, shared> targets;
    for (auto& target : targets) target = filled<V, features>(V(0));
    for (int draw = 0; draw < draws_; ++draw) {
      auto centred = drawn_features(frame, draw);
      add_scaled(centred, V(-1), rates.mean);
      const auto scores = drawn_scores(draw);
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
      const auto c = moments<2>([&](int draw) {
                       return Vector<V, 2>{drawn_gradient(draw)[k], drawn_scores(draw)[k]};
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
    const auto frame = Frame<effects, V>::load(view_.cohort, tuning_);
    auto forces = moments<shared>([&](int draw) {
      const auto rates = drawn_features(frame, draw);
      auto force = drawn_scores(draw);
      for (int d = 0; d < shared; ++d)
        force[d] += dot(rates, tuning_.template get<features>(TuningFields{effects}.flow(d)));
      return force;
    });
    const V visits =
        Fields<Team>(view_.cohort.details, PatientField::count, first_)[PatientField::exact_visits];
    for (int d = index.log_omega(0); d < shared; ++d) {
      const V most = V(3) * lane::sqrt(d < index.noise(0) ? V(2) : visits + V(1));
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
    for (int draw = 0; draw < draws_; ++draw) add_scaled(result.mean, share_, observe(draw));
    for (int draw = 0; draw < draws_; ++draw) {
      Vector<V, n> centred = observe(draw);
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

  /// Fields of one of an array's chains or draws, among which each copy's count.
  template <int n>
  NADIR_INLINE Vector<V, n> pooled(Reals array, int fields, int index, int field) const {
    if (copies_ == 1)
      return block_fields<Team>(array, index, view_.padded_patients, fields, first_)
          .template get<n>(field);
    const int place =
        index / new_patient_chains * view_.padded_patients + index % new_patient_chains;
    return fields_of_copy<Team, n>(array, place, fields, field);
  }

  template <int n>
  NADIR_INLINE Vector<V, n> drawn_fields(int draw, int field) const {
    return pooled<n>(view_.warmup, WarmupFields{effects}.size(), draw, field);
  }
  NADIR_INLINE Effects drawn_theta(int draw) const {
    return drawn_fields<effects>(draw, WarmupFields{effects}.theta());
  }
  NADIR_INLINE Effects drawn_gradient(int draw) const {
    return drawn_fields<effects>(draw, WarmupFields{effects}.gradient());
  }
  NADIR_INLINE Vector<V, shared> drawn_scores(int draw) const {
    return drawn_fields<shared>(draw, WarmupFields{effects}.scores());
  }

  NADIR_OUTLINE Vector<V, features> drawn_features(const Frame<effects, V>& frame, int draw) const {
    const Effects theta = drawn_theta(draw);
    const auto bends = frame.shear.bends_at(theta);
    return frame.features(frame.whitened(theta, bends),
                          frame.whitened_gradient(drawn_gradient(draw), bends));
  }

  const BlockedView& view_;
  int first_;
  int copies_;  ///< of a new patient, in the lanes: all adapt alike, to the draws of all
  int draws_;
  V share_;
  Fields<Team> tuning_;
};

/// Tunes one slice of a fit's patients.
template <class Model>
struct BlockedAdaptation {
  using View = AdaptationView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int slice) {
    using V = typename Team::Lane;
    constexpr int cells = triangle_size(SharedIndex{Model::effects}.size());
    const BlockedView& fit = *view.fit;
    const int begin = slice * slice_patients;
    const int end = lane::min(begin + slice_patients, fit.cohort.patients);

    team.each(end - begin, [&](int offset) {
      PatientAdaptation<Model::effects, Team>(fit, begin + offset).survey_chains();
    });
    team.sync();

    lane::Totals<V, cells + Model::effects> totals;
    team.each(end - begin, [&](int offset) {
      const PatientAdaptation<Model::effects, Team> patient(fit, begin + offset);
      patient.pool_chains(view.stranded);
      if constexpr (Model::effects > 2) {
        if (view.adapt >= Adapt::shear) patient.learn_shear();
      }
      patient.learn_metric();
      if (fit.saved.draws > 0) return;
      if (view.adapt == Adapt::fields) {
        patient.learn_fields();
        patient.learn_following();
      }
      const auto information = patient.information();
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
