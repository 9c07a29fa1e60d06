// The iterative tree against a plain recursive NUTS that is given the same random numbers.
#include <gtest/gtest.h>

#include <optional>

#include "kernels/teams/cpu/team.hpp"
#include "tests/support/toy_density.hpp"

namespace nadir {
namespace {

/// Keeps every point of the trajectory, and the momenta in the coordinates' own units.
class RecursiveNuts {
 public:
  using Vector = std::vector<double>;
  struct State {
    Vector x;
    Vector momentum;
    double energy = 0;
  };

  RecursiveNuts(const testing::Toy& toy, Vector scale, const RandomStream& random)
      : toy_(toy), scale_(std::move(scale)), random_(random), coins_(random) {}

  NutsTransition advance(Vector& x, double step, int max_depth) {
    State start{x, x};
    const RandomStream block{random_.key, random_.chain, random_.iteration / 4 * 4};
    for (int i = 0; i < toy_.size(); ++i) {
      start.momentum[i] = block.normals<double>(0, i)[random_.iteration % 4] / scale_[i];
    }
    start_energy_ = result_.energy = energy(start);
    Path path{start};
    double weight = 1;
    while (result_.depth < max_depth) {
      const bool forward = coins_.next() < 0.5;
      if (!forward) std::reverse(path.begin(), path.end());
      weight_ = 0;
      const auto extension = build(path.back(), forward ? step : -step, result_.depth);
      if (!extension) break;
      if (coins_.next() < weight_ / weight) {
        x = candidate_.x;
        result_.energy = candidate_.energy;
      }
      weight += weight_;
      ++result_.depth;
      if (!join(path, *extension)) break;
      if (!forward) std::reverse(path.begin(), path.end());
    }
    result_.acceptance /= result_.steps;
    return result_;
  }

 private:
  using Path = std::vector<State>;

  double energy(const State& state) const {
    double sum = 0;
    for (int i = 0; i < toy_.size(); ++i) {
      sum += std::pow(state.momentum[i] * scale_[i], 2) / 2 - toy_.term(state.x.data(), i)[0];
    }
    return sum;
  }

  State leapfrog(State state, double step) const {
    const auto kick = [&] {
      for (int i = 0; i < toy_.size(); ++i) {
        state.momentum[i] += step / 2 * toy_.term(state.x.data(), i)[1];
      }
    };
    kick();
    for (int i = 0; i < toy_.size(); ++i) {
      state.x[i] += step * scale_[i] * scale_[i] * state.momentum[i];
    }
    kick();
    state.energy = energy(state);
    return state;
  }

  bool goes_on(std::span<const State> run) const {
    double first = 0;
    double last = 0;
    for (const State& state : run) {
      for (int i = 0; i < toy_.size(); ++i) {
        first += state.momentum[i] * scale_[i] * scale_[i] * run.front().momentum[i];
        last += state.momentum[i] * scale_[i] * scale_[i] * run.back().momentum[i];
      }
    }
    return first > 0 && last > 0;
  }

  bool join(Path& left, const Path& right) const {
    left.insert(left.end(), right.begin(), right.end());
    const std::span<const State> all(left);
    return goes_on(all) && goes_on(all.first(right.size() + 1)) &&
           goes_on(all.last(right.size() + 1));
  }

  std::optional<Path> build(const State& from, double step, int depth) {
    if (depth > 0) {
      auto left = build(from, step, depth - 1);
      const auto right = left ? build(left->back(), step, depth - 1) : std::nullopt;
      return right && join(*left, *right) ? left : std::nullopt;
    }
    const State state = leapfrog(from, step);
    ++result_.steps;
    result_.divergent = !(state.energy - start_energy_ <= 1000);
    if (result_.divergent) return {};
    const double weight = std::exp(start_energy_ - state.energy);
    result_.acceptance += std::min(weight, 1.0);
    weight_ += weight;
    if (begun_ != result_.depth) {
      begun_ = result_.depth;
      candidate_ = state;
    } else if (coins_.next() < weight / weight_) {
      candidate_ = state;
    }
    return Path{state};
  }

  const testing::Toy& toy_;
  Vector scale_;
  RandomStream random_;
  NutsCoins coins_;
  NutsTransition result_;
  State candidate_;
  double start_energy_ = 0;
  double weight_ = 0;
  int begun_ = -1;  ///< the depth of the last doubling that has a candidate
};

TEST(NutsTree, MakesTheSameTransitionsAsARecursiveNuts) {
  using Team = CpuTeam<double>;
  constexpr int max_depth = 7;
  const testing::Toy toy{{0, 1, 2, 3}, {1, 3, 0.5, 8}, 0.8, 2.0};
  const std::vector<double> scale{1, 2, 0.7, 1};
  std::vector<double> workspace(std::size_t{nuts_vector::subtrees + 3 * max_depth} * 4);
  Team team;
  testing::ToyDensity<Team> density(toy, 0, nullptr);
  NutsTree tree(team, density, workspace.data(), toy.size());
  std::copy(scale.begin(), scale.end(), tree.vector(nuts_vector::scale));
  ASSERT_TRUE(tree.settle());

  std::array<int, max_depth + 1> depths{};
  int divergences = 0;
  for (std::uint32_t iteration = 0; iteration < 3000; ++iteration) {
    const RandomStream random{{3, 4}, 0, iteration};
    const double step = std::array{0.04, 0.2, 0.45, 0.6, 0.9}[iteration % 5];
    std::vector<double> x(workspace.begin(), workspace.begin() + toy.size());
    const NutsTransition expected = RecursiveNuts(toy, scale, random).advance(x, step, max_depth);
    const NutsTransition found = tree.advance(random, step, max_depth);
    ASSERT_EQ(found.steps, expected.steps) << iteration;
    ASSERT_EQ(found.depth, expected.depth);
    ASSERT_EQ(found.divergent, expected.divergent);
    ASSERT_NEAR(found.acceptance, expected.acceptance, 1e-9);
    ASSERT_NEAR(found.energy, expected.energy, 1e-9);
    for (int i = 0; i < toy.size(); ++i) ASSERT_NEAR(workspace[i], x[i], 1e-9);
    ++depths[found.depth];
    divergences += found.divergent ? 1 : 0;
  }
  for (const int count : depths) EXPECT_GT(count, 0);
  EXPECT_GT(divergences, 0);
}

}  // namespace
}  // namespace nadir
