// Moves of the horseshoe's global scales, tau and c2.
#pragma once

#include "kernels/samplers/blocked/coefficient_moves.hpp"

namespace nadir {

/// A random-walk step of c2, given the coefficients.
template <class Chain>
NADIR_OUTLINE void move_slab(Chain& chain, int r) {
  using V = typename Chain::V;
  const DesignView& design = chain.view.design;
  Shrinkage& scales = chain.own.shrinkage[r];
  const auto uniforms = chain.random.template uniforms<double>(BlockedMove::slab, r);
  const Shrinkage proposal{scales.log_tau,
                           scales.log_c2 + untuned_step(uniforms[0], uniforms[1], 5)};
  const CoefficientPrior<V> before(scales);
  const CoefficientPrior<V> after(proposal);

  lane::Total<V> change;
  chain.team.each(design.columns, [&](int first) {
    const V log_lambda = lane::load<V>(chain.column_array(r, ColumnArray::log_lambda) + first);
    const V beta = lane::load<V>(chain.column_array(r, ColumnArray::beta) + first);
    change += lane::where(lane::below<V>(first, design.columns),
                          lane::log(after.precision(log_lambda) / before.precision(log_lambda)) -
                              beta * beta * (after.slab_precision - before.slab_precision));
  });
  const double log_ratio = 0.5 * team_sum(chain.team, change) + slab_log_prior(design, proposal) -
                           slab_log_prior(design, scales);
  if (std::log(uniforms[2]) < log_ratio) scales = proposal;
}

/// A number for each of several evenly spaced values of log tau, the current one on a random rung.
using Ladder = std::array<double, ladder_rungs>;

/// How a pack of columns follows tau. A weak coefficient is rescaled as its conditional SD changes.
/// A strong one would pin tau, so its lambda gives way instead, and beta stays. Neither changes
/// beta / SD, which tells them apart, so every rung of a ladder agrees on which is which.
template <class V>
struct FollowingColumns {
  V log_lambda, beta, data, local, precision;
  lane::Mask<V> strong;

  template <class Chain>
  NADIR_INLINE FollowingColumns(const Chain& chain, int r, const CoefficientPrior<V>& prior, V each,
                                int first)
      : log_lambda(lane::load<V>(chain.column_array(r, ColumnArray::log_lambda) + first)),
        beta(lane::load<V>(chain.column_array(r, ColumnArray::beta) + first)),
        data(each * lane::load<V>(chain.view.design.squares.template as<lane::Real<V>>() + first)),
        local(prior.local_precision(log_lambda)),
        precision(prior.slab_precision + local),
        strong(beta * beta * (data + precision) > V(8)) {}
};

/// Writes the coefficients on each rung, and returns the change in the columns' log prior, with the
/// Jacobian.
template <class Chain>
NADIR_INLINE Ladder coefficients_on_ladder(Chain& chain, int r, const Ladder& rises) {
  using V = typename Chain::V;
  using Real = typename Chain::Real;
  const CoefficientPrior<V> prior(chain.own.shrinkage[r]);
  const V each(residual_precision(chain, r));
  std::array<Real, ladder_rungs> tightening;
  for (int k = 0; k < ladder_rungs; ++k)
    tightening[k] = lane::exp(static_cast<Real>(-2 * rises[k]));

  lane::Totals<V, ladder_rungs> changes;
  chain.team.each(chain.view.design.columns, [&](int first) {
    const auto live = lane::below<V>(first, chain.view.design.columns);
    const FollowingColumns<V> now(chain, r, prior, each, first);
    const V lambda_squared = lane::exp(V(2) * now.log_lambda);
    for (int k = 0; k < ladder_rungs; ++k) {
      const V precision = prior.slab_precision + now.local * V(tightening[k]);
      const V ratio = (now.data + now.precision) / (now.data + precision);
      lane::store(chain.column_array(r, ColumnArray::rungs + k) + first,
                  lane::select(now.strong, now.beta, now.beta * lane::sqrt(ratio)));
      // The normal density of beta or the half-t density of lambda, through one logarithm.
      const V logarithm = lane::log(lane::select(
          now.strong, (V(2) + lambda_squared * V(tightening[k])) / (V(2) + lambda_squared),
          ratio * precision / now.precision));
      const V weak =
          V(0.5) * (logarithm - now.beta * now.beta * (ratio * precision - now.precision));
      changes[k] += lane::where(
          live,
          lane::select(now.strong, V(static_cast<Real>(-rises[k])) - V(1.5) * logarithm, weak));
    }
  });
  return chain.team.sum(changes);
}

/// Writes for each rung the patients' offsets, and returns the log density of their effects.
template <class Chain>
NADIR_INLINE Ladder offsets_on_ladder(Chain& chain, int r) {
  using V = typename Chain::V;
  const DesignView& design = chain.view.design;
  std::array<const typename Chain::Real*, ladder_rungs> coefficients;
  for (int k = 0; k < ladder_rungs; ++k)
    coefficients[k] = chain.column_array(r, ColumnArray::rungs + k);
  const V alpha(static_cast<typename Chain::Real>(
      chain.own.shared[SharedIndex{Chain::effects}.alpha(design.effects[r])]));
  const V weight(-residual_precision(chain, r) / 2);

  lane::Totals<V, ladder_rungs> totals;
  chain.team.each(chain.view.cohort.patients, [&](int first) {
    const auto offsets =
        rows_times<typename Chain::Team>(design.by_patient, design.columns, first, coefficients);
    const V deviation =
        chain.state(first)[StateFields{Chain::effects}.theta() + design.effects[r]] - alpha;
    for (int k = 0; k < ladder_rungs; ++k) {
      lane::store(chain.patient_array(r, PatientArray::rungs + k) + first, offsets[k]);
      totals[k] += lane::where(chain.live(first), weight * lane::square(deviation - offsets[k]));
    }
  });
  return chain.team.sum(totals);
}

/// The rung at the mirror image of a random point in the current rung's share of the probability.
/// That is reversible, and goes further than an independent draw would (Neal 1998).
NADIR_INLINE int opposite_rung(const Ladder& log_weights, int current, double uniform) {
  Ladder weights;
  double total = 0;
  double point = 0;
  for (int k = 0; k < ladder_rungs; ++k) {
    weights[k] = std::exp(lane::min(log_weights[k] - log_weights[current], 500.0));
    if (k == current) point = total + uniform * weights[k];
    total += weights[k];
  }
  for (int k = ladder_rungs - 1; k >= 0 && lane::is_number(total); --k) {
    point -= weights[k];
    if (point < 0) return k;
  }
  return current;
}

/// Moves tau, taking the coefficients along: given those, it could barely move. One pass over X
/// serves the whole ladder, and brings the patients' offsets up to date with beta.
template <class Chain>
NADIR_OUTLINE void move_tau_with_coefficients(Chain& chain, int r) {
  using V = typename Chain::V;
  const DesignView& design = chain.view.design;
  Shrinkage& scales = chain.own.shrinkage[r];
  const auto uniforms = chain.random.template uniforms<double>(BlockedMove::ladder, r);
  const int current = static_cast<int>(uniforms[0] * ladder_rungs);
  const double spacing = chain.view.plan.ladder_spacing * (0.5 + uniforms[1]);
  Ladder rises;
  for (int k = 0; k < ladder_rungs; ++k) rises[k] = (k - current) * spacing;

  Ladder log_weights = coefficients_on_ladder(chain, r, rises);
  add_scaled(log_weights, 1.0, offsets_on_ladder(chain, r));
  const double relative =
      relative_log_tau(design, scales, chain.own.shared[SharedIndex{Chain::effects}.noise(0)]);
  for (int k = 0; k < ladder_rungs; ++k) log_weights[k] += log_half_t(relative + rises[k]);
  const int rung = opposite_rung(log_weights, current, uniforms[2]);

  const CoefficientPrior<V> prior(scales);
  const V each(residual_precision(chain, r));
  chain.team.each(design.columns, [&](int first) {
    const FollowingColumns<V> now(chain, r, prior, each, first);
    const V fall = lane::where(now.strong, V(static_cast<typename Chain::Real>(rises[rung])));
    lane::store(chain.column_array(r, ColumnArray::log_lambda) + first, now.log_lambda - fall);
    lane::store(chain.column_array(r, ColumnArray::beta) + first,
                lane::load<V>(chain.column_array(r, ColumnArray::rungs + rung) + first));
  });
  scales.log_tau += rises[rung];
  chain.team.each(chain.view.cohort.patients, [&](int first) {
    chain.state(first).set(
        StateFields{Chain::effects}.offset() + design.effects[r],
        lane::load<V>(chain.patient_array(r, PatientArray::rungs + rung) + first));
  });
}

}  // namespace nadir
