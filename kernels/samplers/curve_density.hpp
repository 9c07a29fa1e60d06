// The joint density of a curve model, in the coordinates that NUTS moves in.
//
// Each patient's coordinates are whitened by the frame that warm-up learned, then partly
// non-centred: an effect follows its population mean and SD as far as the data let it. The
// coefficients are wholly non-centred.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"
#include "kernels/samplers/curve_coordinates.hpp"
#include "kernels/samplers/nuts.hpp"

namespace nadir {

/// theta = base + stretch (the frame's theta - usual), for the lanes of one pack.
template <class Model, class Team, class V = typename Team::Lane>
struct PartialCentring {
  static constexpr int effects = Model::effects;
  Vector<V, effects> following, usual, base, stretch;
  V log_jacobian = V(0);

  /// How far each log omega is above the one at which the frames were learned.
  NADIR_INLINE static Vector<V, effects> widening(const BlockedView& view,
                                                  const PopulationLanes<effects, V>& population) {
    Vector<V, effects> result;
    for (int k = 0; k < effects; ++k)
      result[k] =
          lane::log(population.omega[k] / V(static_cast<lane::Real<V>>(view.usual_omega[k])));
    return result;
  }

  NADIR_INLINE PartialCentring(const Vector<V, effects>& widening, const Fields<Team>& tuning,
                               const PatientDensity<Model, Team>& density)
      : following(tuning.template get<effects>(TuningFields{effects}.following())),
        usual(tuning.template get<effects>(TuningFields{effects}.usual_mean())) {
    if (density.population().anchored) following[effects - 1] = V(0);
    for (int k = 0; k < effects; ++k) {
      const V log_stretch = following[k] * widening[k];
      base[k] = usual[k] + following[k] * (density.mean()[k] - usual[k]);
      stretch[k] = lane::exp(log_stretch);
      log_jacobian += log_stretch;
    }
  }
};

template <class Model, class Team>
class CurveDensity {
  using V = typename Team::Lane;
  using Real = typename Team::Real;
  static constexpr int effects = Model::effects;
  using Effects = Vector<V, effects>;

 public:
  using View = BlockedView;

  NADIR_INLINE CurveDensity(const View& view, int /*chain*/, Real* scratch)
      : view_(view),
        at_{effects, view.design.regressions, view.padded_patients, view.padded_columns},
        scratch_(scratch) {}

  NADIR_OUTLINE double log_density(Team& team, const Real* x, Real* gradient) {
    constexpr SharedIndex index{effects};
    read_shared(team, x);
    lane::Totals<V, index.size() + 1> totals;
    each_patient(team, x, [&](int first, const Placed& patient) {
      const auto live = lane::below<V>(first, view_.cohort.patients);
      const auto fit = patient.density.fit(patient.theta);
      Effects slope = patient.density.gradient(patient.theta, fit);
      auto scores = patient.density.scores(patient.theta, fit);
      for (int k = 0; k < effects; ++k) {
        const V following = patient.centring.following[k];
        scores[index.alpha(k)] += following * slope[k];
        scores[index.log_omega(k)] +=
            following * ((patient.theta[k] - patient.centring.base[k]) * slope[k] + V(1));
        slope[k] *= patient.centring.stretch[k];
      }
      Fields<Team>(gradient, effects, first)
          .set(0, select_each(live, patient.frame.whitened_gradient(slope, patient.bends),
                              filled<V, effects>(V(0))));
      for (int d = 0; d < index.size(); ++d) totals[d] += lane::where(live, scores[d]);
      totals[index.size()] += lane::where(
          live, patient.density.log_density(patient.theta, fit) + patient.centring.log_jacobian);
      for (int r = 0; r < at_.regressions; ++r)
        lane::store(mean_scores(r) + first, scores[index.alpha(view_.design.effects[r])]);
    });
    const auto sums = team.sum(totals);

    SharedVector slopes{};
    for (int d = 0; d < index.size(); ++d) slopes[d] = sums[d];
    double value = sums[index.size()] + shared_log_prior<effects>(view_.cohort, shared_, slopes);
    if (view_.design.columns > 0) value += add_horseshoe(team, x, gradient, slopes[index.noise(0)]);
    for (int d = 0; team.leader() && d < index.size(); ++d)
      gradient[at_.shared() + d] = static_cast<Real>(slopes[d]);
    return value;
  }

  NADIR_OUTLINE void record(Team& team, const Real* x, const RandomStream& /*random*/,
                            float* draw) {
    read_shared(team, x);
    each_patient(team, x, [&](int first, const Placed& patient) {
      const V log_likelihood =
          view_.columns.log_likelihood < 0 ? V(0) : patient.density.fit(patient.theta).log_density;
      record_patients<Model, Team>(view_.cohort, view_.columns, first,
                                   patient.density.curve_effects(patient.theta), log_likelihood,
                                   draw);
    });
    for (int r = 0; r < at_.regressions; ++r) {
      team.each(view_.design.columns, [&](int first) {
        record_coefficients(view_.design, view_.columns, r, first, lane::load<V>(beta(r) + first),
                            draw);
      });
    }
    if (team.leader()) record_shared(view_.design, view_.columns, shared_, shrinkage_, draw);
  }

 private:
  /// A pack of patients at the position being evaluated.
  struct Placed {
    const PatientDensity<Model, Team>& density;
    Frame<effects, V> frame;
    PartialCentring<Model, Team> centring;
    Effects theta;
    typename Frame<effects, V>::Bends bends;
  };

  NADIR_INLINE Real* beta(int r) const { return scratch_ + at_.scratch(r); }
  NADIR_INLINE Real* mean_scores(int r) const { return beta(r) + at_.padded_columns; }

  NADIR_INLINE void read_shared(Team& team, const Real* x) {
    for (int d = 0; d < SharedIndex{effects}.size(); ++d) shared_[d] = x[at_.shared() + d];
    for (int r = 0; r < at_.regressions; ++r) {
      shrinkage_[r] = {x[at_.log_tau(r)], x[at_.log_c2(r)]};
      const CoefficientPrior<V> prior(shrinkage_[r]);
      team.each(view_.design.columns, [&](int first) {
        const V precision = prior.precision(lane::load<V>(x + at_.log_lambda(r) + first));
        lane::store(beta(r) + first, lane::load<V>(x + at_.z(r) + first) / lane::sqrt(precision));
      });
    }
    team.sync();
  }

  template <class Body>
  NADIR_INLINE void each_patient(Team& team, const Real* x, Body&& body) const {
    const PopulationLanes<effects, V> population(view_.cohort, shared_);
    const Effects widening = PartialCentring<Model, Team>::widening(view_, population);
    team.each(view_.cohort.patients, [&](int first) {
      Effects offset = filled<V, effects>(V(0));
      in_pairs(at_.regressions, [&]<int count>(int r) {
        std::array<const Real*, count> coefficients;
        for (int i = 0; i < count; ++i) coefficients[i] = beta(r + i);
        const auto products =
            rows_times<Team>(view_.design.by_patient, view_.design.columns, first, coefficients);
        for (int i = 0; i < count; ++i) offset[view_.design.effects[r + i]] = products[i];
      });
      const PatientDensity<Model, Team> density(view_.cohort, population, first, offset);
      const Fields<Team> tuning(view_.tuning, TuningFields{effects}.size(), first);
      Placed patient{
          density, Frame<effects, V>::load(view_.cohort, tuning), {widening, tuning, density}};

      Effects w;
      for (int k = 0; k < effects; ++k)
        w[k] = lane::load<V>(x + packed_index(first, k, effects, Team::width));
      patient.theta = patient.frame.theta(w, patient.bends);
      for (int k = 0; k < effects; ++k) {
        patient.theta[k] =
            patient.centring.base[k] +
            patient.centring.stretch[k] * (patient.theta[k] - patient.centring.usual[k]);
      }
      body(first, patient);
    });
  }

  /// Writes the gradient in z, lambda, tau and c2, and returns their log prior.
  NADIR_INLINE double add_horseshoe(Team& team, const Real* x, Real* gradient,
                                    double& sigma_slope) const {
    const DesignView& design = view_.design;
    const double log_sigma = shared_[SharedIndex{effects}.noise(0)];
    double value = 0;
    for (int r = 0; r < at_.regressions; ++r) {
      const CoefficientPrior<V> prior(shrinkage_[r]);
      lane::Totals<V, 3> totals;
      team.each(design.columns, [&](int first) {
        const auto live = lane::below<V>(first, design.columns);
        const V z = lane::load<V>(x + at_.z(r) + first);
        const V log_lambda = lane::load<V>(x + at_.log_lambda(r) + first);
        const V precision = prior.precision(log_lambda);
        const V slab_share = prior.slab_precision / precision;
        const std::array<const Real*, 1> scores{mean_scores(r)};
        const V z_slope =
            rows_times<Team>(design.by_column, view_.cohort.patients, first, scores)[0] /
            lane::sqrt(precision);
        const V local_slope = z * z_slope * (V(1) - slab_share);
        lane::store(gradient + at_.z(r) + first, z_slope - z);
        lane::store(gradient + at_.log_lambda(r) + first,
                    local_slope + log_half_t_slope(log_lambda));
        totals[0] += lane::where(live, log_half_t(log_lambda) - V(0.5) * z * z);
        totals[1] += lane::where(live, local_slope);
        totals[2] += lane::where(live, V(0.5) * z * z_slope * slab_share);
      });
      const auto sums = team.sum(totals);
      const double relative = relative_log_tau(design, shrinkage_[r], log_sigma);
      const double tau_slope = log_half_t_slope(relative);
      value += sums[0] + log_half_t(relative) + slab_log_prior(design, shrinkage_[r]);
      sigma_slope -= design.sigma_power * tau_slope;
      if (!team.leader()) continue;
      gradient[at_.log_tau(r)] = static_cast<Real>(sums[1] + tau_slope);
      gradient[at_.log_c2(r)] = static_cast<Real>(
          sums[2] - design.slab_shape + design.slab_scale * std::exp(-shrinkage_[r].log_c2));
    }
    return value;
  }

  const View& view_;
  CurveCoordinates at_;
  Real* scratch_;
  SharedVector shared_{};
  Shrinkages shrinkage_{};
};

template <class Model>
struct CurveNuts {
  using View = NutsView;
  static constexpr int resident_blocks = 3;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int chain) {
    NutsChain<Team, CurveDensity<Model, Team>>(team, view, chain).run();
  }
};

/// Writes the state of a blocked chain in NUTS's coordinates.
template <class Model>
struct CurveHandover {
  using View = CurvePositionView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int index) {
    using V = typename Team::Lane;
    using Real = typename Team::Real;
    constexpr int effects = Model::effects;
    const BlockedView& fit = *view.fit;
    const Chain<Model, Team> chain{team, fit, index, fit.chain_states[index]};
    const CurveCoordinates at{effects, fit.design.regressions, fit.padded_patients,
                              fit.padded_columns};
    Real* x = view.positions.template as<Real>() + index * view.stride;

    chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
      const auto frame = chain.frame(first);
      using Centring = PartialCentring<Model, Team>;
      const Centring centring(Centring::widening(fit, density.population()), chain.tuning(first),
                              density);
      auto theta = Chain<Model, Team>::Point::load(chain.state(first)).theta;
      for (int k = 0; k < effects; ++k)
        theta[k] = centring.usual[k] + (theta[k] - centring.base[k]) / centring.stretch[k];
      // Deep in omega's funnel the map would put a patient far outside the frame, so such a one
      // starts from its centre.
      auto w = frame.whitened(theta, frame.shear.bends_at(theta));
      const auto usable = chain.live(first) && dot(w, w) < V(100);
      Fields<Team>(x, effects, first).set(0, select_each(usable, w, filled<V, effects>(V(0))));
    });
    for (int r = 0; r < at.regressions; ++r) {
      const CoefficientPrior<V> prior(chain.own.shrinkage[r]);
      team.each(fit.design.columns, [&](int first) {
        const auto live = lane::below<V>(first, fit.design.columns);
        const V log_lambda = lane::load<V>(chain.column_array(r, ColumnArray::log_lambda) + first);
        const V beta = lane::load<V>(chain.column_array(r, ColumnArray::beta) + first);
        lane::store(x + at.z(r) + first,
                    lane::where(live, beta * lane::sqrt(prior.precision(log_lambda))));
        lane::store(x + at.log_lambda(r) + first, lane::where(live, log_lambda));
      });
      if (!team.leader()) continue;
      x[at.log_tau(r)] = static_cast<Real>(chain.own.shrinkage[r].log_tau);
      x[at.log_c2(r)] = static_cast<Real>(chain.own.shrinkage[r].log_c2);
    }
    for (int d = 0; team.leader() && d < SharedIndex{effects}.size(); ++d)
      x[at.shared() + d] = static_cast<Real>(chain.own.shared[d]);
  }
};

/// Evaluates the density at one of the positions: for checking a device, and the gradient itself.
template <class Model>
struct CurveGradient {
  using View = CurvePositionView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int index) {
    const auto own = [&](Reals array) {
      return array.as<typename Team::Real>() + index * view.stride;
    };
    const double value = CurveDensity<Model, Team>(*view.fit, index, own(view.scratch))
                             .log_density(team, own(view.positions), own(view.gradients));
    if (team.leader()) view.log_densities[index] = value;
  }
};

}  // namespace nadir
