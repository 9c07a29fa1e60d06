// Rubin's rules, clustered errors, and prediction intervals.
#include "host/analysis/monitoring/impute/pooling.hpp"

#include "host/core/random.hpp"
#include "tests/monitoring/cohorts.hpp"

namespace nadir::monitoring {
namespace {

TEST(Rubin, MatchesAWorkedExample) {
  // Squared deviations from 12 are 4, 0, 1, 1 and 4, so B = 10 / 4 and T = 6 + 1.2 B = 9.
  // The relative increase is r = 3 / 6, so there are 4 (1 + 1 / r)^2 = 36 degrees of freedom.
  const Pooled pooled = rubin(std::vector<double>{10, 12, 11, 13, 14}, 6);
  EXPECT_DOUBLE_EQ(pooled.estimate, 12);
  EXPECT_DOUBLE_EQ(pooled.between, 2.5);
  EXPECT_DOUBLE_EQ(pooled.total, 9);
  EXPECT_DOUBLE_EQ(pooled.degrees, 36);
  EXPECT_DOUBLE_EQ(rubin(std::vector<double>{10}, 6).total, 6);
}

TEST(Rubin, PoolsClusteredSquaredErrorsBeforeTakingTheRoot) {
  // Patients' sums are 4, 8 and 0 over 2, 1 and 1 rows: the mean is 3 and the deviations are -2, 5
  // and -3, so W = 3/2 * 38 / 16. The second imputation adds 2 to each row, so B = 2.
  std::vector<ClusteredMean> errors(2);
  for (const auto& [patient, square] : {std::pair{7U, 1.0}, {7U, 3.0}, {2U, 8.0}, {4U, 0.0}}) {
    errors[0].add(patient, square);
    errors[1].add(patient, square + 2);
  }
  const RootMeanSquare pooled = pooled_rmse(errors);
  EXPECT_DOUBLE_EQ(pooled.rmse, 2);
  EXPECT_DOUBLE_EQ(pooled.se, std::sqrt(57.0 / 16 + 1.5 * 2) / 4);
  EXPECT_EQ(pooled.rows, 4);
}

TEST(ResidualQuantiles, RecoversSkewedErrorsThatGrowWithTheLevel) {
  Random random(1, {});
  std::vector<Residual> residuals;
  for (int row = 0; row < 100'000; ++row) {
    const double level = 1 + random.uniform();
    residuals.push_back(
        {static_cast<float>(level), static_cast<float>(-level * std::log(random.uniform()))});
  }
  const ResidualQuantiles model = ResidualQuantiles::learn(residuals);
  for (const double level : {1.2, 1.8}) {
    const Forecast forecast = model.pool(std::vector{level}, {0.95, 2 * level});
    EXPECT_NEAR(forecast.lower / level - 1, -std::log(0.975), 0.005);
    EXPECT_NEAR(forecast.upper / level - 1, -std::log(0.025), 0.15);
    EXPECT_NEAR(forecast.probability, std::exp(-1), 0.015);
  }
}

TEST(ResidualQuantiles, WidensForDisagreementBetweenImputationsAndAgreesWithItsOwnInterval) {
  const ResidualQuantiles model = ResidualQuantiles::learn({{0, -1}, {0, 0}, {0, 1}});
  const Forecast agreed = model.pool(std::vector{0.0, 0.0}, {0.95, 0});
  const Forecast spread = model.pool(std::vector{-1.0, 1.0}, {0.95, 0});
  EXPECT_NEAR(spread.upper, agreed.upper * std::sqrt(1 + 1.5 * 2), 1e-12);
  EXPECT_NEAR(model.pool(std::vector{-1.0, 1.0}, {0.95, spread.upper}).probability, 0.025, 1e-9);
}

}  // namespace
}  // namespace nadir::monitoring
