// One transition of multinomial NUTS (Betancourt 2017, appendix A), without recursion.
//
// As in Stan, each merge of two subtrees tests the whole for a U-turn, and each half with the
// nearest point of the other. Momenta are kept whitened, so the metric shows only in the leapfrog.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/math/random.hpp"
#include "kernels/samplers/nuts_view.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

struct NutsTransition {
  double energy = 0;      ///< at the point chosen
  double acceptance = 0;  ///< the mean over the trajectory
  int depth = 0;
  int steps = 0;
  bool divergent = false;
};

/// An iteration's uniforms, in the order in which the tree asks for them.
class NutsCoins {
 public:
  NADIR_INLINE explicit NutsCoins(const RandomStream& random) : random_(random) {}

  NADIR_INLINE double next() {
    if (used_ == 4) {
      held_ = random_.uniforms<double>(move, block_++);
      used_ = 0;
    }
    return held_[used_++];
  }

 private:
  static constexpr std::uint32_t move = 1;
  RandomStream random_;
  std::array<double, 4> held_{};
  int block_ = 0;
  int used_ = 4;
};

template <TeamLike Team, class Density>
class NutsTree {
  using V = typename Team::Lane;
  using Real = typename Team::Real;

 public:
  /// An energy error above this, or one that is not a number, is a divergence.
  static constexpr double divergence = 1000;

  NADIR_INLINE NutsTree(Team& team, Density& density, Real* workspace, int size)
      : team_(team), density_(density), workspace_(workspace), size_(size) {}

  NADIR_INLINE Real* vector(int index) const {
    return workspace_ + static_cast<std::size_t>(index) * size_;
  }
  NADIR_INLINE double log_density() const { return log_density_; }

  /// Evaluates the workspace's position. Returns whether a chain can leave from there.
  NADIR_INLINE bool settle() {
    log_density_ = evaluate(vector(nuts_vector::position));
    V squares(0);
    team_.each(size_, [&](int i) { squares += lane::square(force(nuts_vector::gradient, i)); });
    constexpr double steepest = 1e15;
    return std::isfinite(log_density_) && sum(std::array{squares})[0] < steepest * steepest;
  }

  /// Moves the workspace's position to the next state of the chain.
  NADIR_INLINE NutsTransition advance(const RandomStream& random, double step, int max_depth) {
    start(random);
    NutsCoins coins(random);
    while (result_.depth < max_depth) {
      const bool forward = coins.next() < 0.5;
      const int near = nuts_vector::ends + (forward ? 3 : 0);
      const int far = nuts_vector::ends + (forward ? 0 : 3);
      copy(near + 2, nuts_vector::joint, 1);
      if (!grow(near, forward ? step : -step, coins)) break;

      // Favouring the new half moves further than an even choice would.
      if (coins.next() * weight_ < subtree_weight_) accept_candidate();
      weight_ += subtree_weight_;
      const Span whole{far + 2, nuts_vector::joint, nuts_vector::momentum_sum};
      const bool turned =
          result_.depth++ == 0 ? merge_points(far + 2, near + 2, whole) : merge(whole, subtree(0));
      if (turned) break;
    }
    result_.acceptance /= result_.steps;
    return result_;
  }

  /// The energy error of one step from the position, which stays where it is.
  NADIR_INLINE double trial(const RandomStream& random, double step) {
    start(random);
    return leapfrog(nuts_vector::ends, step).energy - start_energy_;
  }

 private:
  struct Point {
    double log_density = 0;
    double energy = 0;
  };
  /// The vectors that hold a run of points' first momentum, last momentum and sum of momenta.
  struct Span {
    int first;
    int last;
    int sum;
  };

  NADIR_INLINE static Span subtree(int slot) {
    const int first = nuts_vector::subtrees + 3 * slot;
    return {first, first + 1, first + 2};
  }

  NADIR_INLINE V get(int index, int i) const { return lane::load<V>(vector(index) + i); }
  NADIR_INLINE void put(int index, int i, V x) const { lane::store(vector(index) + i, x); }

  NADIR_INLINE V force(int gradient, int i) const {
    const V scale = get(nuts_vector::scale, i);
    return lane::where(V(0) < scale, scale * get(gradient, i));
  }

  NADIR_INLINE void copy(int from, int to, int vectors) {
    team_.each(size_, [&](int i) {
      for (int k = 0; k < vectors; ++k) put(to + k, i, get(from + k, i));
    });
  }

  template <std::size_t count>
  NADIR_INLINE std::array<double, count> sum(const std::array<V, count>& parts) {
    lane::Totals<V, count> totals;
    for (std::size_t k = 0; k < count; ++k) totals[k] += parts[k];
    return team_.sum(totals);
  }

  /// The gradient goes in the vector that follows the position.
  NADIR_OUTLINE double evaluate(Real* position) {
    team_.sync();
    const double value = density_.log_density(team_, position, position + size_);
    team_.sync();
    return value;
  }

  /// Draws a momentum and makes a trajectory of one point. Philox gives a coordinate four normals
  /// at once, so they serve four iterations.
  NADIR_OUTLINE void start(const RandomStream& random) {
    const int turn = static_cast<int>(random.iteration % 4);
    V squares(0);
    team_.each(size_, [&](int i) {
      if (turn == 0) {
        const std::array<V, 4> normals = random.normals<V>(0, i);
        for (int k = 0; k < 4; ++k) put(nuts_vector::noise + k, i, normals[k]);
      }
      const V momentum =
          lane::where(V(0) < get(nuts_vector::scale, i), get(nuts_vector::noise + turn, i));
      squares += momentum * momentum;
      for (int end = nuts_vector::ends; end < nuts_vector::joint; end += 3) {
        put(end, i, get(nuts_vector::position, i));
        put(end + 1, i, get(nuts_vector::gradient, i));
        put(end + 2, i, momentum);
      }
    });
    start_energy_ = reference_energy_ = sum(std::array{squares})[0] / 2 - log_density_;
    result_ = {start_energy_};
    weight_ = 1;
  }

  NADIR_OUTLINE Point leapfrog(int end, double step) {
    const V whole(static_cast<Real>(step));
    const V half(static_cast<Real>(step / 2));
    team_.each(size_, [&](int i) {
      const V momentum = get(end + 2, i) + half * force(end + 1, i);
      put(end + 2, i, momentum);
      put(end, i, get(end, i) + whole * get(nuts_vector::scale, i) * momentum);
    });
    const double value = evaluate(vector(end));
    V squares(0);
    team_.each(size_, [&](int i) {
      const V momentum = get(end + 2, i) + half * force(end + 1, i);
      put(end + 2, i, momentum);
      squares += momentum * momentum;
    });
    return {value, sum(std::array{squares})[0] / 2 - value};
  }

  /// Adds 2^depth points at one end and picks a candidate among them. Finished subtrees wait on a
  /// stack, as the carries of a binary count do. Returns false after a divergence or a U-turn.
  NADIR_INLINE bool grow(int end, double step, NutsCoins& coins) {
    subtree_weight_ = 0;
    int held = 0;
    for (int leaf = 0; leaf < 1 << result_.depth; ++leaf) {
      const Point point = leapfrog(end, step);
      ++result_.steps;
      if (!std::isfinite(point.energy) || !(point.energy - start_energy_ <= divergence)) {
        result_.divergent = true;
        return false;
      }
      const double weight = weigh(point.energy);
      subtree_weight_ += weight;
      if (leaf == 0 || coins.next() * subtree_weight_ < weight) {
        copy(end, nuts_vector::candidate, 2);
        candidate_ = point;
      }

      if (leaf % 2 == 0) {
        copy(end + 2, subtree(held++).first, 1);
        continue;
      }
      if (merge_points(subtree(held - 1).first, end + 2, subtree(held - 1))) return false;
      for (int carry = leaf / 2; carry % 2 == 1; carry /= 2, --held) {
        if (merge(subtree(held - 2), subtree(held - 1))) return false;
      }
    }
    return true;
  }

  /// Weights are relative to a reference energy, which follows a chain that falls from the tail.
  NADIR_INLINE double weigh(double energy) {
    constexpr double largest_log_weight = 100;
    if (reference_energy_ - energy > largest_log_weight) {
      const double shrink = std::exp(energy - reference_energy_);
      weight_ *= shrink;
      subtree_weight_ *= shrink;
      reference_energy_ = energy;
    }
    const double weight = std::exp(reference_energy_ - energy);
    const double ratio =
        reference_energy_ == start_energy_ ? weight : std::exp(start_energy_ - energy);
    result_.acceptance += lane::min(ratio, 1.0);
    return weight;
  }

  NADIR_INLINE void accept_candidate() {
    copy(nuts_vector::candidate, nuts_vector::position, 2);
    log_density_ = candidate_.log_density;
    result_.energy = candidate_.energy;
  }

  /// Makes `into` the span of two neighbouring points. Returns whether it turns back on itself.
  NADIR_INLINE bool merge_points(int left, int right, Span into) {
    std::array<V, 2> dots{V(0), V(0)};
    team_.each(size_, [&](int i) {
      const V first = get(left, i);
      const V last = get(right, i);
      const V total = first + last;
      dots[0] += total * first;
      dots[1] += total * last;
      put(into.last, i, last);
      put(into.sum, i, total);
    });
    return any_reversed(dots);
  }

  /// Extends `left` over `right`. Returns whether the whole, or either part of it, turns back.
  NADIR_OUTLINE bool merge(Span left, Span right) {
    std::array<V, 6> dots{V(0), V(0), V(0), V(0), V(0), V(0)};
    team_.each(size_, [&](int i) {
      const V first = get(left.first, i);
      const V before = get(left.last, i);
      const V after = get(right.first, i);
      const V last = get(right.last, i);
      const V left_part = get(left.sum, i) + after;
      const V right_part = get(right.sum, i) + before;
      const V total = get(left.sum, i) + get(right.sum, i);
      dots[0] += total * first;
      dots[1] += total * last;
      dots[2] += left_part * first;
      dots[3] += left_part * after;
      dots[4] += right_part * before;
      dots[5] += right_part * last;
      put(left.last, i, last);
      put(left.sum, i, total);
    });
    return any_reversed(dots);
  }

  template <std::size_t count>
  NADIR_INLINE bool any_reversed(const std::array<V, count>& dots) {
    bool reversed = false;
    for (const double dot : sum(dots)) reversed |= !(dot > 0);
    return reversed;
  }

  Team& team_;
  Density& density_;
  Real* workspace_;
  int size_;

  double log_density_ = 0;
  double start_energy_ = 0;
  double reference_energy_ = 0;
  double weight_ = 0;  ///< of the trajectory, without the subtree that is growing
  double subtree_weight_ = 0;
  Point candidate_;
  NutsTransition result_;
};

}  // namespace nadir
