// Moves of each patient given the population. They need no sum over patients.
#pragma once

#include "kernels/samplers/blocked/modes.hpp"

namespace nadir {

/// Days. A shorter history, such as one visit on day 0, gives a jump no time at which to hold it.
inline constexpr float shortest_span = 14;

/// A Hamiltonian trajectory in sheared coordinates; `metric` factors the mass matrix. Returns the
/// log acceptance ratio, which is NaN or -infinity after an overflow.
template <class Model, class Team, class V = typename Team::Lane, int effects = Model::effects>
NADIR_INLINE V patient_trajectory(const PatientDensity<Model, Team>& density,
                                  const Shear<effects, V>& shear, const Factor<V, effects>& metric,
                                  Vector<V, Model::effects> momentum, V step, int steps,
                                  PatientPoint<V, effects>& point) {
  const V start = density.log_density(point.theta, point.fit) - V(0.5) * dot(momentum, momentum);
  auto bends = shear.bends_at(point.theta);
  Vector<V, effects> z = shear.sheared(point.theta, bends);
  const auto kick = [&](V size) {
    add_scaled(momentum, size,
               metric.solve(shear.pulled(density.gradient(point.theta, point.fit), bends)));
  };
  kick(V(0.5) * step);
  for (int left = steps - 1; left >= 0; --left) {
    add_scaled(z, step, metric.solve_transposed(momentum));
    point.theta = shear.theta(z, bends);
    point.fit = density.fit(point.theta, left > 0 ? Need::force : Need::everything);
    kick(left > 0 ? step : V(0.5) * step);
  }
  return density.log_density(point.theta, point.fit) - V(0.5) * dot(momentum, momentum) - start;
}

/// Proposes the effects whose bits are set afresh from the population. This crosses between the
/// explanations of a history that no trajectory connects.
template <class Model, class Team, class V = typename Team::Lane, int effects = Model::effects>
NADIR_INLINE void population_jump(const PatientDensity<Model, Team>& density, unsigned redrawn,
                                  const Vector<V, Model::effects>& normals, V uniform,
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

/// Proposes the effects between the first and m0 afresh from the population, while the first makes
/// up the difference at one time. A short history pins that level, and little else.
template <class Model, class Team, class V = typename Team::Lane, int effects = Model::effects>
NADIR_INLINE void held_jump(const PatientDensity<Model, Team>& density, V time,
                            const Vector<V, Model::effects - 2>& normals, V uniform,
                            PatientPoint<V, effects>& point) {
  PatientPoint<V, effects> proposal = point;
  for (int k = 1; k + 1 < effects; ++k)
    proposal.theta[k] = density.mean()[k] + density.population().omega[k] * normals[k - 1];
  const V log_jacobian = density.hold(Held::by_first, point.theta, time, time, proposal.theta);
  proposal.fit = density.fit(proposal.theta);
  const auto weight = [&](const PatientPoint<V, effects>& at) {
    return at.fit.log_density - V(0.5) * lane::square(density.standardised(at.theta)[0]);
  };
  point.take(uniform < acceptance(weight(proposal) - weight(point) + log_jacobian), proposal);
}

/// Proposes the first two effects afresh, from a wide t distribution around their usual values,
/// while the curve keeps its level at two times. That leaps along the bananas of a short history,
/// and out of their narrow ends, where a trajectory under one metric would stall.
template <class Model, class Team, class V = typename Team::Lane, int effects = Model::effects>
NADIR_INLINE void rate_jump(const PatientDensity<Model, Team>& density, const Fields<Team>& tuning,
                            V early, V late, const std::array<V, 4>& uniforms,
                            PatientPoint<V, effects>& point) {
  constexpr TuningFields at{effects};
  const Factor<V, 2> factor{{tuning.template get<triangle_size(2)>(at.rates())}};
  const auto centre = tuning.template get<2>(at.centre());
  const auto from =
      factor.times_transposed({point.theta[0] - centre[0], point.theta[1] - centre[1]});
  // With four degrees of freedom in the plane, 1 + r^2 / 4 is a uniform to the power -1/2.
  const V spread = V(1) / lane::sqrt(uniforms[0]);
  const auto to = RandomStream::on_circle(V(2) * lane::sqrt(spread - V(1)), uniforms[1]);
  const V proposal_ratio = spread / (V(1) + V(0.25) * dot(from, from));
  const auto shift = factor.solve_transposed(to);

  PatientPoint<V, effects> proposal = point;
  for (int k = 0; k < 2; ++k) proposal.theta[k] = centre[k] + shift[k];
  V log_ratio = V(3) * lane::log(proposal_ratio);
  log_ratio += density.hold(Held::levels, point.theta, early, late, proposal.theta);
  proposal.fit = density.fit(proposal.theta);
  log_ratio += density.log_density(proposal.theta, proposal.fit) -
               density.log_density(point.theta, point.fit);
  point.take(uniforms[2] < acceptance(log_ratio), proposal);
}

/// The sets of effects that jumps take in turn.
template <class Model>
NADIR_INLINE unsigned jump_effects(std::uint32_t turn) {
  constexpr unsigned first = 1;
  constexpr unsigned middle = (1U << (Model::effects - 1)) - 1 - first;
  constexpr std::array<unsigned, 4> turns{middle, first | middle, middle, first};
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

/// Enough steps for the pack's slowest patient to go about a quarter of an orbit.
template <class V>
NADIR_INLINE int trajectory_steps(lane::Mask<V> live, V step) {
  constexpr int most_steps = 8;
  int steps = 2;
  while (steps < most_steps &&
         lane::any<V>(live && step * V(static_cast<lane::Real<V>>(steps)) < V(2)))
    ++steps;
  return steps;
}

/// One trajectory, from two uniforms, with its step's adaptation. Returns the log acceptance ratio.
template <class Chain, class Density, class V = typename Chain::V>
NADIR_INLINE V hamiltonian_move(const Chain& chain, int first, const Density& density, V for_step,
                                V for_acceptance, typename Chain::Point& point) {
  using Real = typename Chain::Real;
  constexpr int effects = Chain::effects;
  const auto momentum =
      chain.random.template normal_vector<V, effects>(BlockedMove::momentum, first);
  const V log_step = chain.state(first)[StateFields{effects}.log_step()];
  const V longest = lane::exp(log_step);
  // Now and then a step is many times shorter, which frees a patient from a narrow corner.
  const V step = longest * lane::min(lane::sqrt(for_step), V(4) * for_step);
  auto proposal = point;
  const V log_ratio =
      patient_trajectory(density, chain.frame(first).shear,
                         current_metric(chain, first, density.population().inverse_omega), momentum,
                         step, trajectory_steps(chain.live(first), longest), proposal);
  const V chance = acceptance(log_ratio);
  point.take(for_acceptance < chance, proposal);

  const V surplus = chance - V(static_cast<Real>(chain.view.target_acceptance));
  chain.state(first).set(StateFields{effects}.log_step(),
                         log_step + V(static_cast<Real>(chain.adaptation_rate)) * surplus);
  return log_ratio;
}

/// The cohort's shortest histories make the most: they have the most rival explanations, and cost
/// the least.
template <class Chain, class Density, class V = typename Chain::V>
NADIR_INLINE void held_jumps(const Chain& chain, int first, const Density& density, V last_time,
                             typename Chain::Point& point) {
  const SweepPlan& plan = chain.view.plan;
  const PackRows rows = chain.view.cohort.packs[first / Chain::Team::width];
  const std::uint32_t jumps = rows.exact + rows.censored <= plan.short_history
                                  ? BlockedMove::most_held_jumps
                                  : plan.held_jumps;
  for (std::uint32_t jump = 0; jump < jumps; ++jump) {
    const auto uniforms = chain.random.template uniforms<V>(BlockedMove::held_jump + jump, first);
    Vector<V, Chain::effects - 2> normals;
    if constexpr (Chain::effects <= 4) {
      const auto pair = RandomStream::normal_pair(uniforms[0], uniforms[1]);
      for (int k = 0; k + 2 < Chain::effects; ++k) normals[k] = pair[k];
    } else {
      normals = chain.random.template normal_vector<V, Chain::effects - 2>(
          BlockedMove::held_normals + jump, first);
    }
    held_jump(density, lane::max(last_time, V(shortest_span)) * (V(0.5) + V(0.5) * uniforms[3]),
              normals, uniforms[2], point);
  }
}

/// Of the trajectories of one sweep.
struct PatientTally {
  double acceptance = 0;
  double overflows = 0;
};

template <class Chain>
NADIR_OUTLINE PatientTally move_patients(Chain& chain) {
  using V = typename Chain::V;
  const SweepPlan& plan = chain.view.plan;
  const RandomStream& random = chain.random;
  lane::Totals<V, 2> tally;

  chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
    auto point = Chain::Point::load(chain.state(first));
    const auto choices = random.uniforms<V>(BlockedMove::patient_choices, first);
    if (plan.trajectory) {
      const V log_ratio = hamiltonian_move(chain, first, density, choices[0], choices[1], point);
      const auto live = chain.live(first);
      tally[0] += lane::where(live, acceptance(log_ratio));
      tally[1] += lane::where(live, lane::select(lane::finite(log_ratio), V(0), V(1)));
    }
    if (plan.population_jump) {
      population_jump(density, jump_effects<typename Chain::Model>(random.iteration),
                      random.normal_vector<V, Chain::effects>(BlockedMove::population_jump, first),
                      choices[2], point);
    }
    const Fields<typename Chain::Team> details(chain.view.cohort.details, PatientField::count,
                                               first);
    held_jumps(chain, first, density, details[PatientField::last_time], point);
    if (plan.rate_jump) {
      // Levels are held at the first visit, or on day 0 if m0 is anchored, and at or near the last.
      const V early = density.population().anchored ? V(0) : details[PatientField::first_time];
      const V late = early + lane::max(details[PatientField::last_time] - early, V(shortest_span)) *
                                 lane::min(V(0.65) + V(0.7) * choices[3], V(1));
      rate_jump(density, chain.tuning(first), early, late,
                random.uniforms<V>(BlockedMove::rate_jump, first), point);
    }
    if (plan.mode_jumps) mode_jumps(chain, first, density, point);
    point.store(chain.state(first));
  });
  const auto sums = chain.team.sum(tally);
  return {sums[0] / chain.view.cohort.patients, sums[1]};
}

}  // namespace nadir
