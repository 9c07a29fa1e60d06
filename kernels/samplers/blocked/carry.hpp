// The move that carries patients along with the population.
//
// With few visits a patient, the effects pin alpha and omega far more tightly than the data do, so
// drawing each given the other crawls. Here a Hamiltonian trajectory of all the shared parameters
// drags each patient along learned affine fields (see adaptation.hpp). The opposite drift undoes a
// drift exactly, and its Jacobian enters the acceptance ratio. So the move is valid whatever the
// fields are.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// The log density and its rate of change along each shared parameter's field.
struct CarryPoint {
  double log_density = 0;
  double log_jacobian = 0;
  SharedVector force{};
};

/// The first pass of a carry starts from the patients' states. Each later one drifts them by
/// `shift`, which `shared` already includes. Between passes a candidate holds only the whitened
/// effects.
enum class CarryPass { first, inner, last };

template <class Chain>
NADIR_OUTLINE CarryPoint carry_pass(Chain& chain, CarryPass pass, const SharedVector& shared,
                                    const SharedVector& shift) {
  using V = typename Chain::V;
  using Frame = Frame<Chain::effects, V>;
  constexpr int effects = Chain::effects;
  constexpr SharedIndex index{effects};
  constexpr TuningFields tuned{effects};
  constexpr int features = tuned.features();
  constexpr int candidate = StateFields{effects}.candidate();
  const BlockedView& view = chain.view;
  const int used = index.used(view.cohort.error);

  // The force need only be a function of the state, so its partial sums can stay in lanes.
  auto forces = filled<V, index.size()>(V(0));
  lane::Totals<V, index.size() + 2> totals;
  chain.each_patient(shared, [&](int first, const auto& density) {
    const auto tuning = chain.tuning(first);
    const auto live = chain.live(first);
    const Frame frame = chain.frame(first);
    const auto state = chain.state(first);
    typename Chain::Point point;
    typename Frame::Bends bends;
    typename Frame::Effects w;
    if (pass == CarryPass::first) {
      point = Chain::Point::load(state);
      bends = frame.shear.bends_at(point.theta);
      w = frame.whitened(point.theta, bends);
    } else {
      auto field = filled<V, features>(V(0));
      for (int d = 0; d < used; ++d) {
        add_scaled(field, V(static_cast<typename Chain::Real>(shift[d])),
                   tuning.template get<features>(tuned.flow(d)));
      }
      w = state.template get<effects>(candidate);
      totals[index.size() + 1] += lane::where(live, Frame::drift(field, w));
      point.theta = frame.theta(w, bends);
      point.fit = density.fit(point.theta);
    }
    if (pass == CarryPass::last) {
      point.store(state, candidate);
    } else {
      state.set(candidate, w);
    }
    const auto rates = Frame::features(
        w, frame.whitened_gradient(density.gradient(point.theta, point.fit), bends));
    const auto scores = density.scores(point.theta, point.fit);
    for (int d = 0; d < used; ++d) {
      forces[d] +=
          lane::where(live, scores[d] + dot(rates, tuning.template get<features>(tuned.flow(d))));
    }
    totals[index.size()] += lane::where(live, density.log_density(point.theta, point.fit));
  });

  for (int d = 0; d < index.size(); ++d) totals[d] += forces[d];
  const auto sums = chain.team.sum(totals);
  CarryPoint result{sums[index.size()], sums[index.size() + 1]};
  for (int d = 0; d < index.size(); ++d) result.force[d] = sums[d];
  result.log_density += chain.log_prior(shared, result.force);
  return result;
}

/// This and `shift_of` are outlined, or a GPU would hold all the directions in registers.
template <class Chain>
NADIR_OUTLINE void kick(const Chain& chain, double step, const SharedVector& force,
                        SharedVector& momentum) {
  constexpr int size = SharedIndex{Chain::effects}.size();
  for (int d = 0; d < size; ++d) {
    for (int i = 0; i <= d; ++i) momentum[d] += step * chain.view.directions[d][i] * force[i];
  }
}

template <class Chain>
NADIR_OUTLINE SharedVector shift_of(const Chain& chain, double step, const SharedVector& momentum) {
  SharedVector shift{};
  for (int d = 0; d < SharedIndex{Chain::effects}.size(); ++d) {
    for (int i = 0; i <= d; ++i) shift[i] += step * momentum[d] * chain.view.directions[d][i];
  }
  return shift;
}

struct CarryOutcome {
  double log_density = 0;  ///< of the state that the chain is left in, given the coefficients
  bool diverged = false;
};

template <class Chain>
NADIR_OUTLINE CarryOutcome carry_population(Chain& chain) {
  const BlockedView& view = chain.view;
  const auto choices = chain.random.template uniforms<double>(BlockedMove::carry_choices);
  const double step =
      std::exp(chain.own.log_step) * lane::min(0.7 + 0.3 * choices[0], 10 * choices[0]);

  constexpr int size = SharedIndex{Chain::effects}.size();
  const auto normals = chain.random.template normal_vector<double, size>(BlockedMove::carry);
  SharedVector momentum{};
  for (int d = 0; d < size; ++d) momentum[d] = normals[d];
  SharedVector shared = chain.own.shared;
  const CarryPoint start = carry_pass(chain, CarryPass::first, shared, {});
  CarryPoint now = start;

  double log_ratio = 0.5 * dot(momentum, momentum) - start.log_density;
  for (int taken = 0; taken < view.plan.carry_steps; ++taken) {
    kick(chain, (taken == 0 ? 0.5 : 1) * step, now.force, momentum);
    const SharedVector shift = shift_of(chain, step, momentum);
    add_scaled(shared, 1.0, shift);
    const bool last = taken + 1 == view.plan.carry_steps;
    now = carry_pass(chain, last ? CarryPass::last : CarryPass::inner, shared, shift);
    log_ratio += now.log_jacobian;
  }
  kick(chain, 0.5 * step, now.force, momentum);
  log_ratio += now.log_density - 0.5 * dot(momentum, momentum);

  const double chance = acceptance(log_ratio);
  constexpr double longest_log_step = 0.1;  // beyond this, two steps overshoot a standard normal
  chain.own.log_step = lane::min(
      chain.own.log_step + chain.adaptation_rate * (chance - (view.target_acceptance - 0.1)),
      longest_log_step);
  if (!(choices[1] < chance)) return {start.log_density, !(log_ratio > -1000)};

  chain.own.shared = shared;
  chain.accept_candidates();
  return {now.log_density, false};
}

}  // namespace nadir
