// The blocked sampler: given the population, patients are independent, so each moves by itself.
#pragma once

#include "kernels/samplers/blocked/carry.hpp"
#include "kernels/samplers/blocked/patient_moves.hpp"
#include "kernels/samplers/blocked/population_moves.hpp"
#include "kernels/samplers/blocked/saved_population.hpp"
#include "kernels/samplers/blocked/shrinkage_moves.hpp"

namespace nadir {

/// Runs one chain through a window.
template <class Model>
struct BlockedSweeps {
  using View = BlockedView;
  static constexpr int resident_blocks = 4;
  static constexpr int effects = Model::effects;
  using Statistics = std::array<double, BlockedStatistic::count>;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int index) {
    Chain<Model, Team> chain{team,
                             view,
                             index,
                             view.chain_states[index],
                             {view.key, static_cast<std::uint32_t>(index), view.first_sweep}};
    refresh_fits(chain);
    Statistics statistics{};
    const int sweeps = view.lead_in + view.draws * view.thin;
    for (int done = 1; done <= sweeps; ++done, ++chain.random.iteration) {
      if (view.phase != Phase::sample)
        chain.adaptation_rate = view.phase == Phase::settle ? 1 : 4.0 / (done + 4);
      sweep(chain, statistics);
      for (int d = 0; view.phase == Phase::adapt && d < SharedIndex{effects}.size(); ++d)
        chain.own.mean[d] += (chain.own.shared[d] - chain.own.mean[d]) / done;
      const int counted = done - view.lead_in;
      if (counted <= 0 || counted % view.thin != 0) continue;
      const int draw = index * view.draws + counted / view.thin - 1;
      if (view.phase != Phase::sample) {
        if (index < view.kept_chains) keep_warmup_draw(chain, draw);
      } else if (view.saved.copies > 1) {
        record_new_patient(chain, draw, statistics[BlockedStatistic::acceptance_rate]);
      } else {
        record(chain, statistics,
               view.output + static_cast<std::size_t>(draw) * view.output_columns);
      }
      statistics = {};
    }
    team.sync();
    if (team.leader()) view.chain_states[index] = chain.own;
  }

 private:
  template <class Chain>
  NADIR_INLINE static void sweep(Chain& chain, Statistics& statistics) {
    const View& view = chain.view;
    const PatientTally tally = move_patients(chain);
    statistics[BlockedStatistic::acceptance_rate] += tally.acceptance / view.thin;
    statistics[BlockedStatistic::overflows] += tally.overflows;
    if (view.saved.draws > 1) change_saved_draw(chain);
    if (view.saved.draws > 0) return;

    if (view.design.regressions > 0) move_regressions(chain);
    if (view.plan.population_draw) draw_population(chain);
    for (int k = 0; k < effects; ++k) move_non_centred(chain, k);
    if (view.plan.noise_step > 0) move_noise(chain);

    if (view.phase == Phase::settle) {
      settle_noise(chain);
    } else if (view.plan.carry_steps > 0) {
      const CarryOutcome outcome = carry_population(chain);
      statistics[BlockedStatistic::lp] = outcome.log_density;
      if (outcome.diverged) statistics[BlockedStatistic::diverging] = 1;
    }
  }

  template <class Chain>
  NADIR_INLINE static void move_regressions(Chain& chain) {
    const View& view = chain.view;
    // The passes count iterations of their own, so that each has its own random numbers.
    const std::uint32_t iteration = chain.random.iteration;
    for (int pass = 0; pass < view.plan.regression_passes; ++pass) {
      chain.random.iteration = iteration * view.plan.regression_passes + pass;
      if (view.plan.coefficients)
        in_pairs(view.design.regressions,
                 [&]<int count>(int r) { draw_coefficients<count>(chain, r); });
      for (int r = 0; r < view.design.regressions; ++r) {
        if (view.plan.slab) move_slab(chain, r);
        move_tau_with_coefficients(chain, r);
      }
    }
    chain.random.iteration = iteration;
  }

  template <class Chain>
  NADIR_OUTLINE static void record(Chain& chain, const Statistics& statistics, float* draw) {
    const View& view = chain.view;
    chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
      const auto point = Chain::Point::load(chain.state(first));
      record_patients<Model, typename Chain::Team>(view.cohort, view.columns, first,
                                                   density.curve_effects(point.theta),
                                                   point.fit.log_density, draw);
    });
    for (int r = 0; r < view.design.regressions; ++r) {
      chain.team.each(view.design.columns, [&](int first) {
        const auto beta =
            lane::load<typename Chain::V>(chain.column_array(r, ColumnArray::beta) + first);
        record_coefficients(view.design, view.columns, r, first, beta, draw);
      });
    }
    if (!chain.team.leader()) return;
    record_shared(view.design, view.columns, chain.own.shared, chain.own.shrinkage, draw);
    for (int i = 0; i < BlockedStatistic::count; ++i)
      draw[view.columns.statistics + i] = static_cast<float>(statistics[i]);
  }

  template <class Chain>
  NADIR_OUTLINE static void keep_warmup_draw(Chain& chain, int draw) {
    constexpr WarmupFields at{effects};
    chain.each_patient(chain.own.shared, [&](int first, const auto& density) {
      const auto point = Chain::Point::load(chain.state(first));
      const auto row = block_fields<typename Chain::Team>(
          chain.view.warmup, draw, chain.view.padded_patients, at.size(), first);
      row.set(at.theta(), point.theta);
      row.set(at.gradient(), density.gradient(point.theta, point.fit));
      row.set(at.scores(), density.scores(point.theta, point.fit));
    });
  }
};

}  // namespace nadir
