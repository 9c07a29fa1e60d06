// A patient's known modes, and the jump between them.
//
// Heavy tails let a history have rival explanations: a value is an outlier or the start of a
// relapse, a plateau is slow decay or a resistant part. These lie too far apart for a trajectory,
// and are too narrow for a proposal from the population to hit.
#pragma once

#include "kernels/math/student.hpp"
#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// A Laplace approximation.
template <class V, int effects>
struct Mode {
  Vector<V, effects> centre;
  Factor<V, effects> factor;  ///< of the precision
  V log_mass;                 ///< minus infinity in an empty place

  template <class Team>
  NADIR_INLINE static Mode load(const Fields<Team>& row, int place) {
    const int field = place * ModeFields{effects}.each();
    return {row.template get<effects>(field),
            {{row.template get<triangle_size(effects)>(field + effects)}},
            row[field + effects + triangle_size(effects)]};
  }
  template <class Team>
  NADIR_INLINE void store(const Fields<Team>& row, int place) const {
    const int field = place * ModeFields{effects}.each();
    row.set(field, centre);
    row.set(field + effects, factor.lower.cells);
    row.set(field + effects + triangle_size(effects), log_mass);
  }

  NADIR_INLINE void take(lane::Mask<V> mask, const Mode& other) {
    centre = select_each(mask, other.centre, centre);
    factor.lower.cells = select_each(mask, other.factor.lower.cells, factor.lower.cells);
    log_mass = lane::select(mask, other.log_mass, log_mass);
  }

  /// In SDs.
  NADIR_INLINE V squared_distance(Vector<V, effects> theta) const {
    add_scaled(theta, V(-1), centre);
    const auto w = factor.times_transposed(theta);
    return dot(w, w);
  }
};

/// Proposes from a mixture of t distributions at the modes, whose weights are far more even than
/// their masses. It does nothing in a pack whose patients have one mode each.
template <class Chain, class Density, class V = typename Chain::V>
NADIR_OUTLINE void mode_jumps(const Chain& chain, int first, const Density& density,
                              typename Chain::Point& point) {
  constexpr int effects = Chain::effects;
  const Fields<typename Chain::Team> row(chain.view.modes, ModeFields{effects}.size(), first);
  std::array<Mode<V, effects>, most_modes> modes;
  Vector<V, most_modes> weights;
  Vector<V, most_modes> peaks;
  V total(0);
  int known = 0;
  for (; known < most_modes; ++known) {
    modes[known] = Mode<V, effects>::load(row, known);
    const V gap = modes[known].log_mass - modes[0].log_mass;
    const auto matters = chain.live(first) && gap > V(-15);
    if (!lane::any<V>(matters)) break;
    weights[known] = lane::where(matters, lane::exp(V(0.2) * gap));
    peaks[known] = weights[known] / modes[known].factor.volume();
    total += weights[known];
  }
  if (known < 2) return;

  const auto mixture = [&](const Vector<V, effects>& theta) {
    V sum(0);
    for (int m = 0; m < known; ++m)
      sum +=
          lane::where(weights[m] > V(0),
                      peaks[m] * lane::student_kernel<effects>(modes[m].squared_distance(theta)));
    return sum;
  };
  for (std::uint32_t jump = 0; jump < BlockedMove::mode_jumps; ++jump) {
    const auto uniforms =
        chain.random.template uniforms<V>(BlockedMove::mode_choices + jump, first);
    Mode<V, effects> chosen = modes[0];
    V left = uniforms[0] * total - weights[0];
    for (int m = 1; m < known; ++m) {
      chosen.take(left > V(0) && weights[m] > V(0), modes[m]);
      left -= weights[m];
    }
    typename Chain::Point proposal{chosen.centre};
    add_scaled(proposal.theta, lane::student_spread(uniforms[1], uniforms[2]),
               chosen.factor.solve_transposed(chain.random.template normal_vector<V, effects>(
                   BlockedMove::mode_normals + jump, first)));
    proposal.fit = density.fit(proposal.theta);
    const V log_ratio = density.log_density(proposal.theta, proposal.fit) -
                        density.log_density(point.theta, point.fit) +
                        lane::log(mixture(point.theta) / mixture(proposal.theta));
    point.take(uniforms[3] < acceptance(log_ratio), proposal);
  }
}

}  // namespace nadir
