// Coverage, contraction and the reading of ranks, on a normal mean whose posterior is known.
#include "host/analysis/calibrate/ranks.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "host/core/statistics.hpp"

namespace nadir::testing {
namespace {

/// A standard normal mean is seen once with an error of SD 1/2, so its posterior variance is 1/5.
/// The posterior that is reported lies `shift` of its SDs higher, and is `stretch` times as wide.
VariableTally normal_mean_tally(double shift, double stretch) {
  VariableTally tally("mean", 99);
  Random random(1, {});
  for (int simulation = 0; simulation < 20'000; ++simulation) {
    const double truth = random.normal();
    const double mean = 0.8 * (truth + 0.5 * random.normal()) + shift * std::sqrt(0.2);
    const double sd = stretch * std::sqrt(0.2);
    tally.add({.rank = static_cast<std::size_t>(99.999 * normal_cdf((truth - mean) / sd)),
               .truth = truth,
               .posterior = {
                   .mean = mean, .sd = sd, .q2_5 = mean - 1.96 * sd, .q97_5 = mean + 1.96 * sd}});
  }
  return tally;
}

TEST(Tally, OfAnExactPosteriorGivesItsNominalCoverageAndContraction) {
  const VariableTally tally = normal_mean_tally(0, 1);
  EXPECT_NEAR(tally.rank_coverage(0.5), 0.5, 0.011);  // three standard errors, like those below
  EXPECT_NEAR(tally.rank_coverage(0.9), 0.9, 0.007);
  EXPECT_NEAR(tally.coverage(), 0.95, 0.005);
  EXPECT_NEAR(tally.contraction(), 0.8, 0.005);
  EXPECT_NEAR(tally.bias(), 0, 0.01);
  EXPECT_NEAR(tally.rmse(), std::sqrt(0.2), 0.007);
}

TEST(Tally, SaysHowAWrongPosteriorIsWrong) {
  EXPECT_EQ(normal_mean_tally(0.3, 1).departure(), "too high");
  EXPECT_EQ(normal_mean_tally(-5, 1).departure(), "too low");
  EXPECT_EQ(normal_mean_tally(0, 0.7).departure(), "too narrow");
  EXPECT_EQ(normal_mean_tally(0, 1.5).departure(), "too wide");
}

}  // namespace
}  // namespace nadir::testing
