// Moves of the horseshoe's global scales, tau and c2.
#pragma once

#include "kernels/samplers/blocked/coefficient_moves.hpp"

namespace nadir {

/// A random-walk step. Its length spans a decade, so that it needs no tuning.
struct ScaleStep {
  double length;
  double log_uniform;

  NADIR_INLINE ScaleStep(const RandomStream& random, int item, double longest) {
    const auto uniforms = random.uniforms<double>(BlockedMove::scales, item);
    length = std::copysign(longest * std::exp(-2.3 * uniforms[0]), uniforms[1] - 0.5);
    log_uniform = std::log(uniforms[2]);
  }
};

template <class Chain>
NADIR_INLINE double shrinkage_prior_change(const Chain& chain, int r, Shrinkage proposal) {
  const double log_sigma = chain.own.shared[SharedIndex{Chain::effects}.log_sigma()];
  return shrinkage_log_prior(chain.view.design, proposal, log_sigma) -
         shrinkage_log_prior(chain.view.design, chain.own.shrinkage[r], log_sigma);
}

/// Two steps that leave beta alone: c2, and tau with every tau lambda_j held. Strong signals pin
/// those products, so that tau can move only if their lambdas give way.
template <class Chain>
NADIR_OUTLINE void move_scales_given_coefficients(Chain& chain, int r, int pass) {
  using V = typename Chain::V;
  const int columns = chain.view.design.columns;
  Shrinkage& scales = chain.own.shrinkage[r];
  const int item = 2 * (max_regressions * (pass + 1) + r);
  const ScaleStep tau_step(chain.random, item, 5 / std::sqrt(columns + 2.0));
  const ScaleStep slab_step(chain.random, item + 1, 4);
  const CoefficientPrior<V> before(scales);
  const CoefficientPrior<V> after(Shrinkage{scales.log_tau, scales.log_c2 + slab_step.length});
  const V shift(static_cast<typename Chain::Real>(tau_step.length));
  auto* log_lambdas = chain.column_array(r, ColumnArray::log_lambda);

  lane::Totals<V, 2> changes;
  chain.team.each(columns, [&](int first) {
    const auto live = lane::below<V>(first, columns);
    const V log_lambda = lane::load<V>(log_lambdas + first);
    const V beta = lane::load<V>(chain.column_array(r, ColumnArray::beta) + first);
    const V narrowing = after.slab_precision - before.slab_precision;
    changes[0] += lane::where(live, log_half_t(log_lambda - shift) - log_half_t(log_lambda));
    changes[1] += lane::where(
        live, V(0.5) * (lane::log(after.precision(log_lambda) / before.precision(log_lambda)) -
                        beta * beta * narrowing));
  });
  const auto sums = chain.team.sum(changes);

  const auto attempt = [&](const ScaleStep& step, double change, Shrinkage proposal) {
    const bool accepted = step.log_uniform < change + shrinkage_prior_change(chain, r, proposal);
    if (accepted) scales = proposal;
    return accepted;
  };
  attempt(slab_step, sums[1], {scales.log_tau, scales.log_c2 + slab_step.length});
  if (attempt(tau_step, sums[0], {scales.log_tau + tau_step.length, scales.log_c2})) {
    chain.team.each(columns, [&](int first) {
      lane::store(log_lambdas + first, lane::load<V>(log_lambdas + first) - shift);
    });
  }
}

/// Writes to next_beta each coefficient, rescaled as its conditional SD changes under the proposal.
/// Returns the change in the coefficients' log prior, with the Jacobian.
template <class Chain>
NADIR_INLINE double rescale_coefficients(Chain& chain, int r, Shrinkage proposal) {
  using V = typename Chain::V;
  const DesignView& design = chain.view.design;
  const CoefficientPrior<V> old_prior(chain.own.shrinkage[r]);
  const CoefficientPrior<V> new_prior(proposal);
  const V each(residual_precision(chain, r));
  lane::Total<V> change;
  chain.team.each(design.columns, [&](int first) {
    const V log_lambda = lane::load<V>(chain.column_array(r, ColumnArray::log_lambda) + first);
    const V beta = lane::load<V>(chain.column_array(r, ColumnArray::beta) + first);
    const V data = each * lane::load<V>(design.squares.as<typename Chain::Real>() + first);
    const V before = old_prior.precision(log_lambda);
    const V after = new_prior.precision(log_lambda);
    const V ratio = (data + before) / (data + after);
    lane::store(chain.column_array(r, ColumnArray::next_beta) + first, beta * lane::sqrt(ratio));
    change += lane::where(
        lane::below<V>(first, design.columns),
        V(0.5) * (lane::log(ratio * after / before) - beta * beta * (ratio * after - before)));
  });
  return team_sum(chain.team, change);
}

/// Moves tau, and at times c2, taking the coefficients along: given those, tau could barely move.
/// The same pass over X brings the patients' offsets up to date with beta.
template <class Chain>
NADIR_OUTLINE void move_scales_with_coefficients(Chain& chain) {
  using V = typename Chain::V;
  constexpr int count = regressions(Chain::effects);
  constexpr StateFields at{Chain::effects};
  const DesignView& design = chain.view.design;

  Shrinkages proposals = chain.own.shrinkage;
  std::array<double, count> margins;
  std::array<const typename Chain::Real*, 2 * count> coefficients;
  for (int r = 0; r < count; ++r) {
    const ScaleStep step(chain.random, r, 2.5);
    (chain.random.iteration % 4 == 0 ? proposals[r].log_c2 : proposals[r].log_tau) += step.length;
    margins[r] = rescale_coefficients(chain, r, proposals[r]) +
                 shrinkage_prior_change(chain, r, proposals[r]) - step.log_uniform;
    coefficients[r] = chain.column_array(r, ColumnArray::beta);
    coefficients[count + r] = chain.column_array(r, ColumnArray::next_beta);
  }

  const Population<typename Chain::Model, V> population(chain.view.cohort, chain.own.shared);
  lane::Totals<V, count> changes;
  chain.team.each(chain.view.cohort.patients, [&](int first) {
    const auto offsets =
        rows_times<typename Chain::Team>(design.by_patient, design.columns, first, coefficients);
    const auto state = chain.state(first);
    for (int r = 0; r < count; ++r) {
      state.set(at.offset() + r + 1, offsets[r]);
      lane::store(chain.patient_array(r, PatientArray::next_offset) + first, offsets[count + r]);
      const V deviation = state[at.theta() + r + 1] - population.alpha[r + 1];
      changes[r] +=
          lane::where(chain.live(first), lane::square(deviation - offsets[r]) -
                                             lane::square(deviation - offsets[count + r]));
    }
  });
  const auto sums = chain.team.sum(changes);

  for (int r = 0; r < count; ++r) {
    if (!(margins[r] + 0.5 * residual_precision(chain, r) * sums[r] > 0)) continue;
    chain.own.shrinkage[r] = proposals[r];
    chain.team.each(design.columns, [&](int first) {
      lane::store(chain.column_array(r, ColumnArray::beta) + first,
                  lane::load<V>(coefficients[count + r] + first));
    });
    chain.team.each(chain.view.cohort.patients, [&](int first) {
      chain.state(first).set(
          at.offset() + r + 1,
          lane::load<V>(chain.patient_array(r, PatientArray::next_offset) + first));
    });
  }
}

}  // namespace nadir
