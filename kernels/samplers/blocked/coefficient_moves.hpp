// Draws of the covariates' coefficients and their local scales, given the patients' effects.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// 1 / omega^2 for the effect of regression r.
template <class Chain>
NADIR_INLINE typename Chain::Real residual_precision(const Chain& chain, int r) {
  return static_cast<typename Chain::Real>(std::exp(
      -2 * chain.own.shared[SharedIndex{Chain::effects}.log_omega(chain.view.design.effects[r])]));
}

/// All of a column's update that does not depend on the columns before it, done in lanes: X'r, a
/// proposed lambda, and the two conditional variances of beta.
template <int count, class Chain>
NADIR_OUTLINE void prepare_columns(Chain& chain, int from) {
  using V = typename Chain::V;
  using Team = typename Chain::Team;
  const DesignView& design = chain.view.design;

  std::array<const typename Chain::Real*, count> residuals;
  for (int r = 0; r < count; ++r)
    residuals[r] = chain.patient_array(from + r, PatientArray::residual);
  chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
    for (int r = from; r < from + count; ++r) {
      const V theta = chain.state(first)[StateFields{Chain::effects}.theta() + design.effects[r]];
      lane::store(chain.patient_array(r, PatientArray::residual) + first,
                  theta - density.mean()[design.effects[r]]);
    }
  });
  chain.team.sync();
  chain.team.each(design.columns, [&](int first) {
    const auto sums =
        rows_times<Team>(design.by_column, chain.view.cohort.patients, first, residuals);
    for (int r = 0; r < count; ++r)
      lane::store(chain.column_array(from + r, ColumnArray::projection) + first, sums[r]);
  });

  for (int r = from; r < from + count; ++r) {
    const CoefficientPrior<V> prior(chain.own.shrinkage[r]);
    const V each(residual_precision(chain, r));
    chain.team.each(design.columns, [&](int first) {
      const auto cell = [&](int array) { return chain.column_array(r, array) + first; };
      const auto uniforms = chain.random.template uniforms<V>(BlockedMove::columns + r, first);
      const auto normals = RandomStream::normal_pair(uniforms[0], uniforms[1]);
      const V log_lambda = lane::load<V>(cell(ColumnArray::log_lambda));
      // Fresh draws from the prior suit the many null columns, and a random walk the few others.
      V proposal = log_lambda + V(1.5) * normals[0];
      V log_ratio(0);
      if (chain.random.iteration % 3 == 0) {
        log_ratio = log_half_t(proposal) - log_half_t(log_lambda);
      } else {
        const V u = uniforms[2];
        proposal = V(0.5) * lane::log(V(2) * u * u / ((V(1) - u) * (V(1) + u)));
      }
      const V data = each * lane::load<V>(design.squares.as<typename Chain::Real>() + first);
      const V before = prior.precision(log_lambda);
      const V after = prior.precision(proposal);
      const V variance = V(1) / (data + before);
      const V next_variance = V(1) / (data + after);
      const V occam = (before * variance) / (after * next_variance);
      lane::store(cell(ColumnArray::next_log_lambda), proposal);
      lane::store(cell(ColumnArray::variance), variance);
      lane::store(cell(ColumnArray::next_variance), next_variance);
      lane::store(cell(ColumnArray::threshold),
                  lane::log(occam * uniforms[3] * uniforms[3]) - V(2) * log_ratio);
      lane::store(cell(ColumnArray::noise), normals[1]);
    });
  }
  chain.team.sync();
}

/// For `count` regressions from `from` on, column by column: lambda with beta integrated out, then
/// beta. Keeping X'r up to date from X'X takes the place of a sum over patients for every column.
/// The offsets are left out of date.
template <int count, class Chain>
NADIR_OUTLINE void draw_coefficients(Chain& chain, int from) {
  using V = typename Chain::V;
  using Real = typename Chain::Real;
  const DesignView design = chain.view.design;
  const std::size_t stride = chain.view.padded_columns;
  prepare_columns<count>(chain, from);

  std::array<Real, count> each;
  std::array<Real*, count> arrays;
  for (int r = 0; r < count; ++r) {
    each[r] = residual_precision(chain, from + r);
    arrays[r] = chain.column_array(from + r, 0);
  }
  for (int column = 0; column < design.columns; ++column) {
    std::array<Real, count> change;
    for (int r = 0; r < count; ++r) {
      const auto cell = [&](int array) -> Real& { return arrays[r][array * stride + column]; };
      const Real beta = cell(ColumnArray::beta);
      const Real pull =
          each[r] * (cell(ColumnArray::projection) + design.squares.as<Real>()[column] * beta);
      const std::array<Real, 2> variances{cell(ColumnArray::variance),
                                          cell(ColumnArray::next_variance)};
      const bool accepted =
          pull * pull * (variances[1] - variances[0]) > cell(ColumnArray::threshold);
      // Indexed, not branched on: the outcome is a coin toss that no processor predicts.
      const Real variance = variances[accepted];
      const Real drawn = pull * variance + std::sqrt(variance) * cell(ColumnArray::noise);
      change[r] = drawn - beta;
      if (chain.team.leader()) {
        cell(ColumnArray::next_beta) = drawn;
        cell(ColumnArray::log_lambda) =
            cell(accepted ? ColumnArray::next_log_lambda : ColumnArray::log_lambda);
      }
    }
    const Real* gram = design.gram.as<Real>() + column * stride;
    // Only the later columns still need it.
    const int skipped = (column + 1) / lane::size<V> * lane::size<V>;
    chain.team.each(design.columns - skipped, [&](int later) {
      const int first = skipped + later;
      const V overlap = lane::load<V>(gram + first);
      for (int r = 0; r < count; ++r) {
        Real* projection = arrays[r] + ColumnArray::projection * stride + first;
        lane::store(projection, lane::load<V>(projection) - V(change[r]) * overlap);
      }
    });
    chain.team.sync();
  }
  chain.team.each(design.columns, [&](int first) {
    for (Real* array : arrays) {
      lane::store(array + ColumnArray::beta * stride + first,
                  lane::load<V>(array + ColumnArray::next_beta * stride + first));
    }
  });
}

}  // namespace nadir
