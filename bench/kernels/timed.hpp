// The kernels that are timed: the samplers' own gradient, and loops that find the hardware's peak.
#pragma once

#include "kernels/models/curves/biexponential.hpp"
#include "kernels/models/errors/likelihood.hpp"

namespace nadir {

inline constexpr int timed_effects = effect_count<Biexponential>;

struct TimedView {
  CohortView cohort;
  std::array<double, timed_effects> theta{};
  int repeats = 0;
  double* results = nullptr;  ///< one a team
};

/// Each gradient waits for the last, as in a trajectory.
struct TimedGradients {
  using View = TimedView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int index) {
    using V = typename Team::Lane;
    using Real = typename Team::Real;
    using Curve = OneCurve<Biexponential, timed_effects>::On<Team>;
    const auto noise = Noise<V>::from(view.cohort.error, {V(-2), V(0), V(0)});
    lane::Total<V> total;
    team.each(view.cohort.patients, [&](int first) {
      Vector<V, timed_effects> theta;
      for (int k = 0; k < timed_effects; ++k) theta[k] = static_cast<Real>(view.theta[k]);
      Vector<V, timed_effects> force = theta;
      const bool censored = view.cohort.packs[first / Team::width].censored > 0;
      for (int repeat = 0; repeat < view.repeats; ++repeat) {
        // The force alone is the exact gradient only where nothing is censored.
        force = Curve::likelihood(view.cohort, first, theta, noise,
                                  censored ? Need::everything : Need::force)
                    .gradient;
        add_scaled(theta, V(1e-30), force);
      }
      for (const V& part : force) {
        total += lane::where(lane::below<V>(first, view.cohort.patients), lane::abs(part));
      }
    });
    const double sum = team_sum(team, total);
    if (team.leader()) view.results[index] = sum;
  }
};

/// Enough independent chains of one operation to hide its latency, in 16 registers.
inline constexpr int peak_chains = 12;

/// Repeats what limits a visit's gradient: exp2 on a GPU, and multiply-adds on a CPU.
struct TimedPeak {
  using View = TimedView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int index) {
    using V = typename Team::Lane;
    const V factor(static_cast<typename Team::Real>(1 / view.theta[0]));
    lane::Total<V> total;
    team.each(view.cohort.patients, [&](int first) {
      std::array<V, peak_chains> chains;
      for (int i = 0; i < peak_chains; ++i) chains[i] = static_cast<float>(first + i);
      for (int repeat = 0; repeat < view.repeats; ++repeat) {
#ifdef __CUDA_ARCH__
        for (V& x : chains) x = lane::exp2(x * factor);
#else
        for (V& x : chains) x = x * factor + factor;
#endif
      }
      for (const V& x : chains) total += x;
    });
    const double sum = team_sum(team, total);
    if (team.leader()) view.results[index] = sum;
  }
};

}  // namespace nadir
