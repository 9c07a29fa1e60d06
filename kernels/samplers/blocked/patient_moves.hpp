// Moves of each patient given the population. They need no sum over patients.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// A Hamiltonian trajectory in sheared coordinates; `metric` factors the mass matrix. Returns the
/// log acceptance ratio, which is NaN or -infinity after an overflow.
template <class Model, class Team, class V = typename Team::Lane, int effects = Model::effects>
NADIR_INLINE V patient_trajectory(const PatientDensity<Model, Team>& density, Shear<Model, V> shear,
                                  const Factor<V, effects>& metric,
                                  Vector<V, Model::effects> momentum, V step, int steps,
                                  PatientPoint<V, effects>& point) {
  const V start = density.log_density(point.theta, point.fit) - V(0.5) * dot(momentum, momentum);
  V lift = shear.lift(point.theta);
  Vector<V, effects> z = shear.moved(point.theta, lift);
  const auto kick = [&](V size) {
    add_scaled(momentum, size,
               metric.solve(shear.pulled(density.gradient(point.theta, point.fit), lift)));
  };
  kick(V(0.5) * step);
  for (int left = steps - 1; left >= 0; --left) {
    add_scaled(z, step, metric.solve_transposed(momentum));
    lift = shear.lift(z);
    point.theta = shear.moved(z, -lift);
    point.fit =
        left > 0 ? density.template fit<Need::gradient>(point.theta) : density.fit(point.theta);
    kick(left > 0 ? step : V(0.5) * step);
  }
  return density.log_density(point.theta, point.fit) - V(0.5) * dot(momentum, momentum) - start;
}

/// Proposes the effects whose bits are set afresh from the population. This crosses between the
/// explanations of a history that no trajectory connects.
template <class Model, class Team, class V = typename Team::Lane, int effects = Model::effects>
NADIR_INLINE void population_jump(const PatientDensity<Model, Team>& density, unsigned redrawn,
                                  const std::array<V, 4>& normals, V uniform,
                                  PatientPoint<V, effects>& point) {
  PatientPoint<V, effects> proposal = point;
  for (int k = 0; k < effects; ++k) {
    if ((redrawn >> k & 1U) != 0)
      proposal.theta[k] = density.mean()[k] + density.population().omega[k] * normals[k];
  }
  proposal.fit = density.fit(proposal.theta);
  // A start at which the curve overflows gives way to any point at which it does not.
  const V now = lane::select(lane::finite(point.fit.log_density), point.fit.log_density,
                             V(-std::numeric_limits<lane::Real<V>>::infinity()));
  point.take(uniform < acceptance(proposal.fit.log_density - now), proposal);
}

/// The sets of effects that jumps take in turn.
template <class Model>
NADIR_INLINE unsigned jump_effects(std::uint32_t turn) {
  constexpr unsigned decay = 1U << Model::rho_s;
  constexpr unsigned resistance = (1U << Model::m0) - 1 - decay;
  constexpr std::array<unsigned, 4> turns{resistance, decay | resistance, resistance, decay};
  return turns[turn % turns.size()];
}

/// The learned metric, made stiffer by as much as the population has narrowed since.
template <class Chain, class V = typename Chain::V, int effects = Chain::effects>
NADIR_INLINE Factor<V, effects> current_metric(const Chain& chain, int first,
                                               const Vector<V, Chain::effects>& inverse_omega) {
  Symmetric<V, effects> metric{
      chain.tuning(first).template get<triangle_size(effects)>(TuningFields{effects}.metric())};
  for (int k = 0; k < effects; ++k) {
    const V usual(static_cast<typename Chain::Real>(1 / chain.view.usual_omega[k]));
    metric(k, k) += lane::max(lane::square(inverse_omega[k]) - lane::square(usual), V(0));
  }
  return cholesky(metric);
}

struct PatientTally {
  double acceptance = 0;
  double overflows = 0;
};

template <class Chain>
NADIR_OUTLINE PatientTally move_patients(Chain& chain) {
  using V = typename Chain::V;
  using Real = typename Chain::Real;
  using Model = typename Chain::Model;
  constexpr int effects = Chain::effects;
  const SweepPlan& plan = chain.view.plan;
  lane::Totals<V, 2> tally;

  chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
    const auto state = chain.state(first);
    auto point = Chain::Point::load(state);
    const auto choices = chain.random.template uniforms<V>(BlockedMove::patient_choices, first);
    if (plan.patient_steps > 0) {
      const auto normals = chain.random.template normals<V>(BlockedMove::momentum, first);
      Vector<V, effects> momentum;
      for (int k = 0; k < effects; ++k) momentum[k] = normals[k];
      // Now and then a step is many times shorter, which frees a patient from a narrow corner.
      const V log_step = state[StateFields{effects}.log_step()];
      const V step = lane::exp(log_step) * lane::min(lane::sqrt(choices[0]), V(4) * choices[0]);
      auto proposal = point;
      const V log_ratio = patient_trajectory(
          density, Shear<Model, V>{chain.tuning(first)[TuningFields{effects}.shear()]},
          current_metric(chain, first, density.population().inverse_omega), momentum, step,
          plan.patient_steps, proposal);
      const V chance = acceptance(log_ratio);
      point.take(choices[1] < chance, proposal);

      const V surplus = chance - V(static_cast<Real>(chain.view.target_acceptance));
      state.set(StateFields{effects}.log_step(),
                log_step + V(static_cast<Real>(chain.adaptation_rate)) * surplus);
      const auto live = chain.live(first);
      tally[0] += lane::where(live, chance);
      tally[1] += lane::where(live, lane::select(lane::finite(log_ratio), V(0), V(1)));
    }
    for (int jump = 0; jump < plan.jumps; ++jump) {
      population_jump(density, jump_effects<Model>(chain.random.iteration * plan.jumps + jump),
                      chain.random.template normals<V>(BlockedMove::jump + jump, first),
                      jump == 0 ? choices[2] : choices[3], point);
    }
    point.store(state);
  });
  const auto sums = chain.team.sum(tally);
  return {sums[0] / chain.view.cohort.patients, sums[1]};
}

}  // namespace nadir
