// NUTS and its warm-up against distributions whose moments are known.
#include <gtest/gtest.h>

#include <numbers>

#include "kernels/teams/cpu/team.hpp"
#include "tests/support/toy_density.hpp"

namespace nadir {
namespace {

using testing::Toy;
using testing::ToyRun;

ToyRun fitted(const Toy& toy, ToyRun run) {
  run.fit(toy, [&](const NutsView& view, int chain) {
    if (run.precision == Precision::float32) {
      CpuTeam<float> team;
      Nuts<testing::ToyDensity>::run(team, view, chain);
    } else {
      CpuTeam<double> team;
      Nuts<testing::ToyDensity>::run(team, view, chain);
    }
  });
  return run;
}

/// Within four standard errors, if a quarter of the draws are effective.
void expect_toy_moments(const Toy& toy, const ToyRun& run, double mean = 0, double variance = 1) {
  const double error = 4 / std::sqrt(run.chains * run.draws / 4.0);
  for (int i = 0; i < toy.size(); ++i) {
    const auto z = [&](int draw) {
      return ((run.at(draw, i) - toy.mean[i]) / toy.sd[i] - mean) / std::sqrt(variance);
    };
    EXPECT_NEAR(run.mean(z), 0, error) << i;
    EXPECT_NEAR(run.mean([&](int draw) { return z(draw) * z(draw); }), 1, 2 * error) << i;
  }
}

const Toy wide_scales{.mean = {0.01, -3, 50, 0, 2000}, .sd = {1e-3, 0.1, 1, 30, 1e3}};

TEST(Nuts, LearnsScalesSixOrdersApartInEitherPrecision) {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const ToyRun run = fitted(wide_scales, {.draws = 4000, .precision = precision});
    expect_toy_moments(wide_scales, run);
    EXPECT_LT(run.mean_statistic(nuts_statistic::n_steps), 8);
    EXPECT_NEAR(run.mean_statistic(nuts_statistic::acceptance_rate), 0.85, 0.08);
    EXPECT_EQ(run.mean_statistic(nuts_statistic::diverging), 0);
  }
}

TEST(Nuts, RecoversACorrelatedGaussianAndItsEnergy) {
  const Toy toy{std::vector(10, 1.0), std::vector(10, 2.0), 0.9};
  const ToyRun run = fitted(toy, {.draws = 5000});
  expect_toy_moments(toy, run);
  EXPECT_NEAR(run.mean([&](int d) { return (run.at(d, 3) - 1) * (run.at(d, 4) - 1) / 4; }), 0.9,
              0.07);
  EXPECT_NEAR(run.mean_statistic(nuts_statistic::lp), -5, 0.15);
  EXPECT_NEAR(run.mean_statistic(nuts_statistic::energy), 10, 0.2);
}

TEST(Nuts, ComesInFromFarInTheTailOfAGaussian) {
  expect_toy_moments(wide_scales, fitted(wide_scales, {.start = 1e6}));
}

TEST(Nuts, ComesInFromAnOverflowOnOneSideAndAConstantGradientOnTheOther) {
  const Toy toy{.mean = {0, 1, 2}, .sd = {1, 1, 1}, .log_gamma = true};
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const ToyRun run =
        fitted(toy, {.warmup = 400, .draws = 4000, .start = 800, .precision = precision});
    expect_toy_moments(toy, run, -std::numbers::egamma, std::numbers::pi * std::numbers::pi / 6);
  }
}

TEST(Nuts, SamplesRightlyAfterAWarmUpOf0Or1Or20) {
  const Toy toy{.mean = {1, 0, -1}, .sd = {0.1, 0.2, 0.3}};
  for (const int warmup : {0, 1, 20}) {
    SCOPED_TRACE(warmup);
    expect_toy_moments(toy,
                       fitted(toy, {.warmup = warmup, .draws = 2000, .thin = 2, .start = 0.5}));
  }
}

TEST(Nuts, CountsNanAsADivergenceAndSamplesWhatIsLeft) {
  const ToyRun run = fitted({.mean = {0}, .sd = {1}, .wall = 0}, {.draws = 10000, .start = -1e-3});
  EXPECT_GT(run.mean_statistic(nuts_statistic::diverging), 0.1);
  // The odd chains start beyond the wall, where nothing can be done.
  double sum = 0;
  for (int draw = 0; draw < run.draws; ++draw) sum += run.at(draw, 0);
  EXPECT_NEAR(sum / run.draws, -std::sqrt(2 / std::numbers::pi), 0.07);
  for (int draw = run.draws; draw < 2 * run.draws; ++draw) {
    ASSERT_EQ(run.statistic(draw, nuts_statistic::diverging), 1);
  }
}

TEST(Nuts, LeavesACoordinateOfScaleZeroAlone) {
  const ToyRun run = fitted({.mean = {0, 0}, .sd = {1, 1}}, {.chains = 1, .scale = {1, 0}});
  for (int draw = 0; draw < run.draws; ++draw) ASSERT_EQ(run.at(draw, 1), 1);
  EXPECT_NEAR(run.mean_statistic(nuts_statistic::energy), 1.5, 0.2);
}

TEST(Nuts, ThinningKeepsEveryKthStateAndCountsAllTheSteps) {
  const ToyRun all = fitted(wide_scales, {.chains = 1, .draws = 30});
  const ToyRun thinned = fitted(wide_scales, {.chains = 1, .draws = 10, .thin = 3});
  for (int draw = 0; draw < 10; ++draw) EXPECT_EQ(thinned.at(draw, 2), all.at(3 * draw + 2, 2));
  EXPECT_DOUBLE_EQ(thinned.mean_statistic(nuts_statistic::n_steps),
                   3 * all.mean_statistic(nuts_statistic::n_steps));
}

TEST(Nuts, RetuningRaisesTheAcceptance) {
  const ToyRun run = fitted(wide_scales, {.retunes = 2});
  EXPECT_GT(run.mean_statistic(nuts_statistic::acceptance_rate), 0.95);
  expect_toy_moments(wide_scales, run);
}

}  // namespace
}  // namespace nadir
