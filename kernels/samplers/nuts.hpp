// The NUTS kernel: a whole window of one chain. host/engine/nuts_chains.hpp drives it.
//
// A model declares `struct MyNuts : Nuts<MyDensity> {};` and instantiates Entry<MyNuts>.
#pragma once

#include <concepts>

#include "kernels/samplers/nuts_tree.hpp"
#include "kernels/samplers/step_size.hpp"

namespace nadir {

/// The team syncs before and after each call, so any member may read or write any coordinate.
template <class Density, class Team>
concept DensityLike =
    requires(Density density, Team team, const typename Density::View view,
             const typename Team::Real* position, typename Team::Real* numbers, float* draw) {
      // From its view, the chain's index and the chain's scratch memory.
      Density(view, 0, numbers);
      // Writes the gradient. The value may be infinite or NaN; padding's gradient is ignored.
      { density.log_density(team, position, numbers) } -> std::same_as<double>;
      // Writes the model's columns. The position is not the last one evaluated, as a rule.
      density.record(team, position, RandomStream{}, draw);
    };

template <TeamLike Team, DensityLike<Team> Density>
class NutsChain {
  using V = typename Team::Lane;
  using Real = typename Team::Real;

 public:
  NADIR_INLINE NutsChain(Team& team, const NutsView& view, int chain)
      : team_(team),
        view_(view),
        density_(*static_cast<const typename Density::View*>(view.density), chain,
                 view.workspace.as<Real>() + view.offset(chain, 0) + view.scratch_start),
        tree_(team, density_, view.workspace.as<Real>() + view.offset(chain, 0), view.size),
        random_{view.key, static_cast<std::uint32_t>(chain), view.chains[chain].iteration},
        step_(view.chains[chain].step) {}

  NADIR_INLINE void run() {
    find_footing();
    if (view_.window.phase == NutsPhase::search) search_step();
    if (view_.window.phase == NutsPhase::sample) {
      sample();
    } else {
      tune();
    }
    team_.sync();
    if (team_.leader()) view_.chains[random_.chain] = {step_, random_.iteration};
  }

 private:
  NADIR_OUTLINE NutsTransition advance() {
    const NutsTransition result = tree_.advance(random_, step_, view_.window.max_depth);
    ++random_.iteration;
    return result;
  }

  NADIR_INLINE Fields<Team> at(int vector, int i) const { return {tree_.vector(vector), 1, i}; }

  /// A start at which the density overflows is drawn in towards 0. If that fails too, every
  /// transition diverges, and the fit is reported as not converged.
  NADIR_INLINE void find_footing() {
    constexpr int most_halvings = 64;
    for (int halving = 0; !tree_.settle() && halving < most_halvings; ++halving) {
      team_.each(view_.size, [&](int i) {
        const V x = at(nuts_vector::position, i)[0];
        const V nearer = lane::where(lane::finite(x), x * V(0.5));
        at(nuts_vector::position, i)
            .set(0, lane::select(V(0) < at(nuts_vector::scale, i)[0], nearer, x));
      });
    }
  }

  /// The longest step, by powers of two, with a modest energy error (after Hoffman and Gelman's
  /// algorithm 4). Steps that lose energy pass, since they are what brings a chain in from the
  /// tail.
  NADIR_INLINE void search_step() {
    constexpr int most_trials = 60;
    const auto modest = [&](double step) { return tree_.trial(random_, step) < 0.5; };
    if (modest(step_)) {
      for (int trial = 0; trial < most_trials && modest(2 * step_); ++trial) step_ *= 2;
    } else {
      step_ /= 2;
      for (int trial = 0; trial < most_trials && !modest(step_); ++trial) step_ /= 2;
    }
    step_ = DualAveraging::bounded(step_);
    ++random_.iteration;
  }

  NADIR_INLINE void tune() {
    DualAveraging averaging(step_, view_.window.target_acceptance);
    for (int count = 1; count <= view_.window.length; ++count) {
      step_ = averaging.update(advance().acceptance);
      gather(nuts_vector::position, nuts_vector::position_mean, count);
      gather(nuts_vector::gradient, nuts_vector::gradient_mean, count);
    }
    step_ = averaging.settled();
  }

  /// Welford's update. The spread lies in the vector after the mean.
  NADIR_INLINE void gather(int values, int mean, int count) {
    const V share(Real(1) / static_cast<Real>(count));
    team_.each(view_.size, [&](int i) {
      const V x = at(values, i)[0];
      const V before = count == 1 ? x : at(mean, i)[0];
      const V after = before + share * (x - before);
      at(mean, i).set(0, after);
      at(mean + 1, i).set(0, count == 1 ? V(0) : at(mean + 1, i)[0] + (x - before) * (x - after));
    });
  }

  /// A thinned draw answers for all its iterations, so no divergence goes unseen.
  NADIR_INLINE void sample() {
    const NutsWindow& window = view_.window;
    float* draw = window.draws + std::size_t{random_.chain} * window.length * window.columns;
    for (int index = 0; index < window.length; ++index, draw += window.columns) {
      NutsTransition all;
      for (int skip = 0; skip < window.thin; ++skip) {
        const NutsTransition one = advance();
        all = {one.energy, all.acceptance + one.acceptance / window.thin,
               lane::max(all.depth, one.depth), all.steps + one.steps,
               all.divergent || one.divergent};
      }
      team_.sync();
      density_.record(team_, tree_.vector(nuts_vector::position), random_, draw);
      team_.sync();
      if (team_.leader()) record(all, draw + window.first_statistic);
    }
  }

  NADIR_INLINE void record(const NutsTransition& result, float* statistics) const {
    statistics[nuts_statistic::lp] = static_cast<float>(tree_.log_density());
    statistics[nuts_statistic::energy] = static_cast<float>(result.energy);
    statistics[nuts_statistic::acceptance_rate] = static_cast<float>(result.acceptance);
    statistics[nuts_statistic::step_size] = static_cast<float>(step_);
    statistics[nuts_statistic::tree_depth] = static_cast<float>(result.depth);
    statistics[nuts_statistic::n_steps] = static_cast<float>(result.steps);
    statistics[nuts_statistic::diverging] = result.divergent ? 1 : 0;
  }

  Team& team_;
  const NutsView& view_;
  Density density_;
  NutsTree<Team, Density> tree_;
  RandomStream random_;
  double step_;
};

template <template <class Team> class Density>
struct Nuts {
  using View = NutsView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int chain) {
    NutsChain<Team, Density<Team>>(team, view, chain).run();
  }
};

}  // namespace nadir
