// What takes the place of the population's moves for a new patient: see SavedPopulation.
#pragma once

#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// Proposes any of the saved draws, with the effects held.
template <class Chain>
NADIR_OUTLINE void change_saved_draw(Chain& chain) {
  using V = typename Chain::V;
  constexpr int effects = Chain::effects;
  constexpr StateFields at{effects};
  const BlockedView& view = chain.view;
  chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
    const auto uniforms = chain.random.template uniforms<V>(BlockedMove::saved_draw, first);
    const V count(static_cast<typename Chain::Real>(view.saved.draws));
    const V draw = lane::min(uniforms[0] * count, count - V(1));
    auto population = density.population();
    chain.load_saved(draw, population);
    auto offset = filled<V, effects>(V(0));
    for (int k = 0; view.saved.offsets != nullptr && k < effects; ++k)
      offset[k] = chain.gather(view.saved.offsets + k, effects, draw);
    const PatientDensity<typename Chain::Model, typename Chain::Team> proposed(
        view.cohort, population, first, offset);

    const auto state = chain.state(first);
    auto point = Chain::Point::load(state);
    const typename Chain::Point proposal{point.theta, proposed.fit(point.theta)};
    const auto accepted = uniforms[1] < acceptance(proposed.log_density(point.theta, proposal.fit) -
                                                   density.log_density(point.theta, point.fit));
    point.take(accepted, proposal);
    point.store(state);
    state.set(at.offset(), select_each(accepted, offset, state.template get<effects>(at.offset())));
    state.set(at.saved_draw(), lane::select(accepted, draw, state[at.saved_draw()]));
  });
}

/// Each lane is a chain of the output.
template <class Chain>
NADIR_OUTLINE void record_new_patient(Chain& chain, int draw, double acceptance_rate) {
  using V = typename Chain::V;
  constexpr SharedIndex index{Chain::effects};
  const BlockedView& view = chain.view;
  chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
    const auto put = [&](int column, V x) {
      const lane::Elements<V> values = lane::elements(x);
      for (int i = 0; i < lane::size<V>; ++i) {
        const auto row = static_cast<std::size_t>(first + i) * view.draws + draw;
        view.output[row * view.output_columns + column] = static_cast<float>(values[i]);
      }
    };
    const auto point = Chain::Point::load(chain.state(first));
    const auto theta = density.curve_effects(point.theta);
    for (int k = 0; k < Chain::effects; ++k)
      put(view.columns.effects + k, natural_scale(view.cohort.transforms[k], theta[k]));
    const V saved = chain.state(first)[StateFields{Chain::effects}.saved_draw()];
    for (int d = index.noise(0); d < index.used(view.cohort.error); ++d) {
      const SharedColumn& to = view.columns.shared[d];
      put(to.column,
          natural_scale(to.transform, chain.gather(view.saved.shared + d, max_shared, saved)));
    }
    const int statistics = view.columns.statistics;
    for (int i = 0; i < BlockedStatistic::count; ++i) put(statistics + i, V(0));
    put(statistics + BlockedStatistic::lp,
        point.fit.scores[0] + (view.cohort.error.scales() == 2 ? point.fit.scores[1] : V(0)));
    put(statistics + BlockedStatistic::acceptance_rate,
        V(static_cast<typename Chain::Real>(acceptance_rate)));
  });
}

}  // namespace nadir
