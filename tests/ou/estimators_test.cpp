// The classical estimators against closed forms and against the truth on long series.
#include <gtest/gtest.h>

#include "host/analysis/ou/ou_recovery.hpp"
#include "tests/support/ou_cohorts.hpp"

namespace nadir {
namespace {

const OuLikelihoodSearch usual_search{{-10, 10}, {1e-6, 10}, 0.5, 0.1, 1e-16};

OuSeries long_ou_series(int points, double gap, double log_sd) {
  Random random(4, {static_cast<std::uint32_t>(points)});
  OuSeries series{.years = {0.0}};
  for (int j = 1; j < points; ++j) {
    series.years.push_back(series.years.back() + gap * std::exp(log_sd * random.normal()));
  }
  series.values = simulate_ou_values({}, {2, 1.5, 0.5, 0}, series.years, 2, random);
  return series;
}

TEST(OuEstimators, MaximumLikelihoodOnEvenGapsIsTheAutoregression) {
  for (const int points : {30, 100, 300}) {
    const OuSeries series = long_ou_series(points, 0.2, 0);
    const std::span<const double> before(series.values.data(), series.transitions());
    const std::span<const double> after(series.values.data() + 1, series.transitions());
    const double r = correlation(before, after);
    const double slope = r * standard_deviation(after) / standard_deviation(before);
    const double theta = -std::log(slope) / 0.2;
    const double residual = variance(after) * (1 - r * r) * (points - 2) / (points - 1);

    const OuEstimate found = ou_maximum_likelihood(series, usual_search);
    EXPECT_EQ(found.fault, "");
    EXPECT_NEAR(found.value[0], (mean(after) - slope * mean(before)) / (1 - slope), 1e-4);
    EXPECT_NEAR(found.value[1], theta, 1e-3);
    EXPECT_NEAR(found.value[2], std::sqrt(2 * theta * residual / (1 - slope * slope)), 1e-4);
  }
}

TEST(OuEstimators, MaximumLikelihoodFlagsTwoPointsAndABound) {
  EXPECT_EQ(ou_maximum_likelihood({"", 0, {0, 1}, {1, 2}}, usual_search).fault, ou_unidentified);
  OuLikelihoodSearch narrow = usual_search;
  narrow.rates.max = 0.6;
  EXPECT_EQ(ou_maximum_likelihood(long_ou_series(300, 0.2, 0), narrow).fault, "on a bound");
}

TEST(OuEstimators, MomentsMatchAWorkedExample) {
  // cov(x, dx) = -1.5 and var(x) = 1.25; the residuals are 0.2, -0.4 and 1.4.
  const OuEstimate found = ou_moments({"", 0, {0, 1, 2, 3}, {1, 3, 2, 4}});
  EXPECT_DOUBLE_EQ(found.value[0], 2.5);
  EXPECT_NEAR(found.value[1], 1.2, 1e-12);
  EXPECT_NEAR(found.value[2], std::sqrt(0.84 / 2), 1e-12);
  EXPECT_NE(ou_moments({"", 0, {0, 1, 2, 3}, {1, 2, 4, 8}}).fault, "");
  EXPECT_NE(ou_moments({"", 0, {0, 1, 2}, {1, 1, 1}}).fault, "");
}

TEST(OuEstimators, ImputationAddsTheFittedMeanAtTheMidpoint) {
  const OuEstimate found = ou_imputed_moments({"", 0, {0, 2}, {4, 1}}, {{0, std::log(2), 1}});
  const OuEstimate expected = ou_moments({"", 0, {0, 1, 2}, {4, 2, 1}});
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(found.value[k], expected.value[k], 1e-12);
}

TEST(OuEstimators, OnlyGapAwareMomentsAreConsistentOnUnevenGaps) {
  const OuSeries series = long_ou_series(20000, 0.1, 1);
  const OuEstimate aware = ou_gap_aware_moments(series);
  EXPECT_NEAR(aware.value[1], 1.5, 0.15);
  EXPECT_NEAR(aware.value[2], 0.5, 0.01);
  EXPECT_LT(ou_moments(series).value[1], 0.3);
}

}  // namespace
}  // namespace nadir
