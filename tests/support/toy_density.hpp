// Densities with known answers for testing NUTS, and a way to run their chains on any team.
#pragma once

#include <cmath>
#include <vector>

#include "host/engine/nuts_chains.hpp"
#include "kernels/samplers/nuts.hpp"

namespace nadir::testing {

/// z_i = (x_i - mean_i) / sd_i is a stationary Gaussian AR(1) series.
struct Toy {
  std::vector<double> mean;
  std::vector<double> sd;
  double correlation = 0;
  double wall = INFINITY;  ///< the density is NaN where z_0 is above this
  bool log_gamma = false;  ///< instead, each z_i is the log of an exponential variable

  int size() const { return static_cast<int>(mean.size()); }

  /// Coordinate i's term of the log density, and the whole density's derivative in it.
  template <class Real>
  std::array<double, 2> term(const Real* x, int i) const {
    const auto z = [&](int j) { return (x[j] - mean[j]) / sd[j]; };
    if (z(0) > wall) return {NAN, NAN};
    if (log_gamma) return {z(i) - std::exp(z(i)), (1 - std::exp(z(i))) / sd[i]};
    const auto innovation = [&](int j) { return j == 0 ? z(0) : z(j) - correlation * z(j - 1); };
    const auto pull = [&](int j) {
      return j == size() ? 0 : innovation(j) / (j == 0 ? 1 : 1 - correlation * correlation);
    };
    return {-innovation(i) * pull(i) / 2, (correlation * pull(i + 1) - pull(i)) / sd[i]};
  }
};

template <class Team>
class ToyDensity {
  using Real = typename Team::Real;

 public:
  using View = Toy;
  ToyDensity(const Toy& toy, int /*chain*/, Real* /*scratch*/) : toy_(toy) {}

  /// In reverse, so that a member touches coordinates that the sampler gives to another.
  double log_density(Team& team, const Real* position, Real* gradient) const {
    lane::Total<Real> total;
    team.each(toy_.size(), [&](int item) {
      const int i = toy_.size() - 1 - item;
      const auto [value, slope] = toy_.term(position, i);
      total += static_cast<Real>(value);
      gradient[i] = static_cast<Real>(slope);
    });
    return team_sum(team, total);
  }

  void record(Team& team, const Real* position, const RandomStream& /*random*/, float* draw) const {
    if (team.leader()) std::copy_n(position, toy_.size(), draw);
  }

 private:
  const Toy& toy_;
};

/// Stands in for a kernel's entry, which only the library's own kernels have.
struct ToyKernel;

/// A fit of a toy: values[chain][draw][column], with the statistics after the coordinates.
struct ToyRun {
  int chains = 4;
  int warmup = 200;
  int draws = 1000;
  int thin = 1;
  int retunes = 0;
  double start = 1;           ///< of every coordinate, with alternating signs over the chains
  std::vector<double> scale;  ///< all ones unless given
  Precision precision = Precision::float64;

  std::size_t columns = 0;
  std::vector<float> values;

  double at(int draw, std::size_t column) const { return values[draw * columns + column]; }
  double statistic(int draw, int which) const {
    return at(draw, columns - nuts_statistic::count + which);
  }
  template <class Function>
  double mean(Function of_draw) const {
    double sum = 0;
    for (int draw = 0; draw < chains * draws; ++draw) sum += of_draw(draw);
    return sum / (chains * draws);
  }
  double mean_statistic(int which) const {
    return mean([&](int draw) { return statistic(draw, which); });
  }

  /// `work(view, chain)` runs the kernel on the caller's team.
  template <class Work>
  void fit(const Toy& toy, Work work) {
    NutsTarget target{.tasks = &Backend::tasks<ToyKernel>, .density = &toy, .scale = scale};
    target.scale.resize(toy.size(), 1);
    target.first_statistic = toy.size();
    for (int chain = 0; chain < chains; ++chain) {
      target.starts.insert(target.starts.end(), toy.size(), chain % 2 == 0 ? start : -start);
    }
    const SamplerSettings settings{
        .chains = chains, .warmup = warmup, .target_acceptance = 0.8, .max_depth = 10};
    NutsChains sampler({Target::scalar, precision}, settings, {7, 11}, target);
    const auto run = [&](const Tasks& tasks) {
      for (const Task& task : tasks) {
        work(*static_cast<const NutsView*>(task.call.view), task.call.index);
      }
      return !tasks.empty();
    };
    for (int round = 0; round <= retunes; ++round) {
      if (round > 0) sampler.retune();
      while (run(sampler.warm_up())) continue;
    }
    columns = toy.size() + nuts_statistic::count;
    values.assign(columns * chains * draws, NAN);
    run(sampler.sample(
        {values.data(), static_cast<std::size_t>(chains), static_cast<std::size_t>(draws), columns},
        thin));
  }
};

}  // namespace nadir::testing

template <nadir::Target target>
struct nadir::Entry<nadir::testing::ToyKernel, target> {
  static void run(Precision /*precision*/, std::span<const Call> /*calls*/) {}
};
