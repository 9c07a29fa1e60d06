// Finds each patient's modes, by quasi-Newton climbs from many starts.
#pragma once

#include "kernels/samplers/blocked/modes.hpp"

namespace nadir {

/// For one slice of the patients, under the first chain's population.
template <class Model>
struct ModeSearch {
  using View = AdaptationView;
  static constexpr int effects = Model::effects;
  static constexpr ModeFields at{effects};

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int slice) {
    using V = typename Team::Lane;
    const BlockedView& fit = *view.fit;
    const Chain<Model, Team> chain{team, fit, 0, fit.chain_states[0], {fit.key, fit.first_sweep}};
    const auto row = [&](int block, int first) {
      return block_fields<Team>(fit.modes, block, fit.padded_patients, at.size(), first);
    };
    // A new patient's copies search apart, in a second block, and then share what they found.
    const int block = fit.saved.copies > 1 ? 1 : 0;
    chain.each_patient_of(slice, [&](int first, const auto& density) {
      Modes<V> modes = no_modes<V>();
      const int chains = lane::min(fit.chains, 8);
      for (int start = 0; start < most_modes + chains + view.mode_starts; ++start) {
        Vector<V, effects> theta;
        if (start < most_modes) {
          theta = Mode<V, effects>::load(row(0, first), start).centre;
        } else if (start < most_modes + chains) {
          theta = block_fields<Team>(fit.states, start - most_modes, fit.padded_patients,
                                     StateFields{effects}.size(), first)
                      .template get<effects>(StateFields{effects}.theta());
        } else {
          theta = random_start(chain, first, density, start);
        }
        keep(modes, climb(density, chain.live(first), theta));
      }
      for (int m = 0; m < most_modes; ++m) modes[m].store(row(block, first), m);
    });
    if (block == 0) return;
    team.sync();
    team.each(new_patient_chains, [&](int first) {
      Modes<V> modes = no_modes<V>();
      for (int found = 0; found < new_patient_chains * most_modes; ++found) {
        const auto fields =
            fields_of_copy<Team, at.each()>(fit.modes, fit.padded_patients + found / most_modes,
                                            at.size(), found % most_modes * at.each());
        row(0, first).set(0, fields);
        keep(modes, Mode<V, effects>::load(row(0, first), 0));
      }
      for (int m = 0; m < most_modes; ++m) modes[m].store(row(0, first), m);
    });
  }

 private:
  template <class V>
  using Modes = std::array<Mode<V, effects>, most_modes>;

  template <class V>
  NADIR_INLINE static Modes<V> no_modes() {
    Modes<V> modes;
    for (auto& mode : modes)
      mode = {filled<V, effects>(V(0)), {}, V(-std::numeric_limits<lane::Real<V>>::infinity())};
    return modes;
  }

  /// Wider than the population, but with growth that does not overflow, and mostly near the first
  /// value.
  template <class Chain, class Density, class V = typename Chain::V>
  NADIR_INLINE static Vector<V, effects> random_start(const Chain& chain, int first,
                                                      const Density& density, int start) {
    const CohortView& cohort = chain.view.cohort;
    const Fields<typename Chain::Team> details(cohort.details, PatientField::count, first);
    RandomStream random = chain.random;
    random.iteration = start;
    const auto normals = random.normal_vector<V, effects>(BlockedMove::mode_start, first);
    const V fastest = lane::log(V(30) / (V(1) + details[PatientField::last_time]));
    Vector<V, effects> theta;
    for (int k = 0; k < effects; ++k) {
      theta[k] = density.mean()[k] + V(1.5) * density.population().omega[k] * normals[k];
      if (cohort.rates[k] == Rate::growth) theta[k] = fastest - lane::abs(fastest - theta[k]);
    }
    if (start % 4 != 0 && !density.population().anchored)
      theta.back() = details[PatientField::anchor] + V(0.5) * normals.back();
    return theta;
  }

  /// The BFGS update of a precision, where the gradient falls by `fall` over `step`.
  template <class V>
  NADIR_OUTLINE static void update(Factor<V, effects>& factor, Symmetric<V, effects>& precision,
                                   lane::Mask<V> wanted, const Vector<V, effects>& step,
                                   const Vector<V, effects>& fall) {
    const Vector<V, effects> expected = precision.times(step);
    const V curvature = dot(step, fall);
    Symmetric<V, effects> next = precision;
    next.add_outer(fall, V(1) / curvature);
    next.add_outer(expected, V(-1) / dot(step, expected));
    const Factor<V, effects> next_factor = cholesky(next);
    const auto sound = wanted && curvature > V(0) && lane::finite(next_factor.volume());
    precision.cells = select_each(sound, next.cells, precision.cells);
    factor.lower.cells = select_each(sound, next_factor.lower.cells, factor.lower.cells);
  }

  /// A climb that has not reached the top gives no mode.
  template <class Density, class V = typename Density::V>
  NADIR_OUTLINE static Mode<V, effects> climb(const Density& density, lane::Mask<V> live,
                                              Vector<V, effects> theta) {
    constexpr int most_steps = 60;
    Vector<V, effects> gradient;
    const auto evaluate = [&](const Vector<V, effects>& point, Vector<V, effects>& slope) {
      const auto fit = density.fit(point);
      slope = density.gradient(point, fit);
      return density.log_density(point, fit);
    };
    V height = evaluate(theta, gradient);
    Symmetric<V, effects> precision;
    for (int k = 0; k < effects; ++k)
      precision(k, k) = lane::square(density.population().inverse_omega[k]) + V(1);
    Factor<V, effects> factor = cholesky(precision);
    V reach(1);
    V left(0);  // twice the height that is still to gain
    for (int taken = 0; taken < most_steps; ++taken) {
      const auto whitened = factor.solve(gradient);
      left = dot(whitened, whitened);
      if (!lane::any<V>(live && left > V(0.1))) break;
      auto step = factor.solve_transposed(whitened);
      const V share = lane::min(reach * lane::inverse_sqrt(dot(step, step)), V(1));
      auto trial = theta;
      for (V& part : step) part *= share;
      add_scaled(trial, V(1), step);
      Vector<V, effects> slope;
      const V trial_height = evaluate(trial, slope);
      const auto better = trial_height > height;
      auto fall = gradient;
      add_scaled(fall, V(-1), slope);
      update(factor, precision, better, step, fall);
      gradient = select_each(better, slope, gradient);
      theta = select_each(better, trial, theta);
      height = lane::select(better, trial_height, height);
      reach = lane::sqrt(dot(step, step)) * lane::select(better, V(3), V(0.3));
    }
    // Secants across the top, along each axis in turn.
    for (int k = 0; k < effects; ++k) {
      auto step = filled<V, effects>(V(0));
      step[k] = V(1);
      step = factor.solve_transposed(step);
      std::array<Vector<V, effects>, 2> slopes;
      for (int side = 0; side < 2; ++side) {
        auto point = theta;
        add_scaled(point, V(side == 0 ? -0.5F : 0.5F), step);
        evaluate(point, slopes[side]);
      }
      add_scaled(slopes[0], V(-1), slopes[1]);
      update(factor, precision, live, step, slopes[0]);
    }
    const V log_mass = height + lane::log(factor.volume());
    return {theta, factor,
            lane::select(left < V(1) && lane::finite(log_mass), log_mass,
                         V(-std::numeric_limits<lane::Real<V>>::infinity()))};
  }

  /// Adds a mode that is not yet known, keeping the heaviest in order.
  template <class V>
  NADIR_OUTLINE static void keep(Modes<V>& modes, Mode<V, effects> found) {
    for (const auto& mode : modes) {
      const auto same = lane::finite(mode.log_mass) && mode.squared_distance(found.centre) < V(9);
      found.log_mass =
          lane::select(same, V(-std::numeric_limits<lane::Real<V>>::infinity()), found.log_mass);
    }
    for (auto& mode : modes) {
      const auto heavier = found.log_mass > mode.log_mass;
      const auto lighter = mode;
      mode.take(heavier, found);
      found.take(heavier, lighter);
    }
  }
};

}  // namespace nadir
