// The diagnostics against ArviZ's figures, and against what is known of autoregressions.
#include "host/diagnostics/diagnostics.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>

#include "host/core/parallel.hpp"
#include "host/diagnostics/ranks.hpp"
#include "tests/draws/series.hpp"

namespace nadir::testing {
namespace {

Summary summary_of(const Series& series) {
  return summarise(*store_of({series}), std::vector<std::size_t>{0})[0];
}

std::array<double, 9> figures_of(const Summary& s) {
  return {s.mean, s.sd, s.q2_5, s.q50, s.q97_5, s.mcse_mean, s.ess_bulk, s.ess_tail, s.r_hat};
}

/// `arviz` is what ArviZ 0.23.4 gives for the same draws, in the order of summary.csv.
void expect_as_arviz(const Series& series, const std::array<double, 9>& arviz) {
  const std::array<double, 9> ours = figures_of(summary_of(series));
  for (std::size_t index = 0; index < ours.size(); ++index) {
    EXPECT_NEAR(ours[index], arviz[index], 1e-5 * std::abs(arviz[index])) << "figure " << index;
  }
}

TEST(Diagnostics, MatchArvizOnChainsThatMix) {
  expect_as_arviz(autoregression(4, 1000, 0.5),
                  {0.01154935, 1.01224, -2.014591, 0.01271067, 2.017027, 0.0281599, 1292.731,
                   2200.128, 1.003401});
}

TEST(Diagnostics, MatchArvizOnSkewedChainsOfOddLength) {
  expect_as_arviz(
      mapped(autoregression(4, 1001, 0.9), [](double x, auto, auto) { return std::exp(3 * x); }),
      {92.87021, 761.7106, 0.002576307, 1.080495, 475.7222, 27.36926, 196.0976, 496.1697,
       1.025542});
}

TEST(Diagnostics, MatchArvizOnChainsSlowEnoughForTheFourierTransform) {
  expect_as_arviz(autoregression(4, 3000, 0.995),
                  {0.07676143, 0.927458, -1.612618, 0.02577404, 2.103814, 0.2071545, 20.10974,
                   89.36077, 1.171661});
}

TEST(Diagnostics, MatchArvizOnAntitheticChains) {
  expect_as_arviz(autoregression(3, 77, -0.6),
                  {-0.01826173, 1.114071, -1.973591, -0.06719804, 2.131971, 0.04804848, 537.6091,
                   164.2821, 1.017776});
}

TEST(Diagnostics, MatchArvizWithTies) {
  expect_as_arviz(
      mapped(autoregression(4, 500, 0.7), [](double x, auto, auto) { return std::round(2 * x); }),
      {0.0435, 2.123879, -4, 0, 4, 0.1158368, 336.6088, 661.9929, 1.005725});
}

TEST(Diagnostics, MatchArvizOnAHandfulOfDraws) {
  expect_as_arviz(autoregression(2, 4, 0), {-0.4571299, 1.235133, -1.874333, -0.6343711, 1.500127,
                                            0.4595188, 7.22472, 7.22472, 1.626076});
  expect_as_arviz(autoregression(2, 11, 0.9), {-0.6210474, 0.558353, -1.420453, -0.7527647,
                                               0.5439451, 0.2025967, 8.552778, 9.852217, 1.386081});
}

TEST(Diagnostics, MatchArvizWhenOneChainIsWider) {
  const auto widen = [](double x, std::size_t chain, auto) { return x * (chain == 0 ? 3 : 1); };
  expect_as_arviz(mapped(autoregression(4, 400, 0.3), widen),
                  {-0.0006466742, 1.804394, -4.330121, 0.01433603, 3.859066, 0.06017598, 920.6832,
                   37.51739, 1.148259});
}

TEST(Diagnostics, MatchArvizOnChainsThatDisagreeFarFromZero) {
  const auto shift = [](double x, std::size_t chain, auto) { return 1000 + 0.01 * (x + chain); };
  expect_as_arviz(mapped(autoregression(4, 400, 0.3), shift),
                  {1000.015, 0.01524132, 999.9852, 1000.015, 1000.044, 0.005646758, 7.455059,
                   46.46255, 1.517721});
}

TEST(Diagnostics, AreUndefinedForConstantDraws) {
  const Summary summary = summary_of(Series(4, std::vector<float>(100, 0.1F)));
  EXPECT_EQ(summary.mean, 0.1F);
  EXPECT_EQ(summary.sd, 0);
  EXPECT_TRUE(std::isnan(summary.r_hat) && std::isnan(summary.ess_bulk));
}

TEST(Diagnostics, AreAllUndefinedIfOneDrawIsNotFinite) {
  for (const float bad : {std::nanf(""), std::numeric_limits<float>::infinity()}) {
    Series series = autoregression(4, 101, 0);
    series[2][50] = bad;
    for (const double figure : figures_of(summary_of(series))) EXPECT_TRUE(std::isnan(figure));
  }
}

TEST(Diagnostics, DoNotDependOnTheThreads) {
  std::vector<Series> columns;
  for (int seed = 0; seed < 40; ++seed)
    columns.push_back(autoregression(3, 333, 0.024 * seed, seed));
  const auto store = store_of(columns);
  set_threads(1);
  const std::vector<Summary> one = judge_fit(*store, {}).summaries;
  set_threads(7);
  const std::vector<Summary> seven = judge_fit(*store, {}).summaries;
  set_threads(0);
  ASSERT_EQ(one.size(), columns.size());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    EXPECT_EQ(figures_of(one[column]), figures_of(seven[column]));
  }
}

TEST(NestedRHat, PassesHundredsOfShortStationaryChains) {
  EXPECT_LT(summary_of(autoregression(512, 10, 0.7)).r_hat, 1.01);
}

TEST(NestedRHat, FailsSuperchainsThatRememberTheirStart) {
  const auto remember = [](double x, std::size_t chain, auto) {
    return x + 0.15 * static_cast<double>(superchain_of(chain, 512));
  };
  EXPECT_GT(summary_of(mapped(autoregression(512, 10, 0.7), remember)).r_hat, 1.03);
}

TEST(NestedRHat, FailsADriftThatAllChainsShare) {
  const auto drift = [](double x, auto, std::size_t draw) { return x + 0.15 * draw; };
  EXPECT_GT(summary_of(mapped(autoregression(512, 10, 0.7), drift)).r_hat, 1.03);
}

TEST(EffectiveSize, OfHundredsOfShortChainsIsTheExactOne) {
  const std::size_t chains = 2048;
  for (const std::size_t draws : {4, 10, 40}) {
    for (const double correlation : {0.0, 0.5, 0.95}) {
      double time = 1;
      for (std::size_t lag = 1; lag < draws; ++lag) {
        time += 2 * std::pow(correlation, lag) * static_cast<double>(draws - lag) / draws;
      }
      // The estimate's standard error is sqrt(2 / chains), or 3%.
      EXPECT_NEAR(summary_of(autoregression(chains, draws, correlation)).ess_bulk * time /
                      static_cast<double>(chains * draws),
                  1, 0.1)
          << draws << " draws at " << correlation;
    }
  }
}

/// By counting, in quadratic time.
std::vector<float> counted_scores(const std::vector<float>& values,
                                  const std::vector<float>& table) {
  std::vector<float> scores;
  for (const float value : values) {
    const auto below =
        std::count_if(values.begin(), values.end(), [&](float x) { return x < value; });
    scores.push_back(table[2 * below + std::count(values.begin(), values.end(), value) - 1]);
  }
  return scores;
}

TEST(Ranks, PlainAndFoldedAgreeWithCountingOnAnyValues) {
  Random random(5, {});
  RankedColumn column;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<float> values(2 + 2 * random.index(30));
    const double coarseness = std::exp(3 * random.normal());
    const double scale = std::exp(15 * random.normal());
    for (float& value : values) {
      value = static_cast<float>(std::round(random.normal() / coarseness) * scale);
    }
    const std::vector<float> table = normal_score_table(values.size());
    std::vector<float> scores(values.size());
    column.sort(values);
    column.scores(table, scores);
    ASSERT_EQ(scores, counted_scores(values, table));

    const double median = column.quantile(0.5);
    for (float& value : values) value = static_cast<float>(std::abs(value - median));
    column.folded_scores(table, scores);
    ASSERT_EQ(scores, counted_scores(values, table));
  }
}

}  // namespace
}  // namespace nadir::testing
