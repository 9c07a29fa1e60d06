// The shared statistics against sorting, published tables and SciPy's values.
#include "host/core/statistics.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "host/core/random.hpp"

namespace nadir {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::IsNan;

TEST(Statistics, SelectedQuantilesEqualThoseOfSortedValues) {
  Random random(1, {});
  for (std::size_t size = 1; size < 80; ++size) {
    std::vector<double> values(size);
    for (double& value : values) value = std::round(5 * random.normal());
    std::vector<double> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    const double probability = random.uniform();
    EXPECT_DOUBLE_EQ(quantile(values, probability), sorted_quantile(sorted, probability));
    const Interval interval = central_interval(values, 0.5);
    EXPECT_DOUBLE_EQ(interval.lower, sorted_quantile(sorted, 0.25));
    EXPECT_DOUBLE_EQ(interval.middle, sorted_quantile(sorted, 0.5));
    EXPECT_DOUBLE_EQ(interval.upper, sorted_quantile(sorted, 0.75));
  }
  EXPECT_DOUBLE_EQ(quantile({4, 1, 3, 2}, 0.9), 3.7);
}

TEST(Statistics, WhatIsUndefinedIsNaN) {
  const std::vector<double> constant{2, 2, 2};
  EXPECT_THAT(mean({}), IsNan());
  EXPECT_THAT(variance(std::vector{1.0}), IsNan());
  EXPECT_THAT(median({1, undefined, 3}), IsNan());
  EXPECT_THAT(correlation(constant, constant), IsNan());
  EXPECT_THAT(student_t_cdf(1, undefined), IsNan());
  EXPECT_THAT(student_t_quantile(0.975, undefined), IsNan());
}

TEST(Statistics, TiesShareTheirMeanRank) {
  EXPECT_THAT(ranks(std::vector<double>{5, 1, 5, 3}), ElementsAre(3.5, 1, 3.5, 2));
}

TEST(Statistics, QValuesNeverFallAsPValuesRiseAndPassOverNaN) {
  EXPECT_THAT(
      benjamini_hochberg(std::vector{0.04, undefined, 0.01, 0.03, 0.8}),
      ElementsAre(DoubleEq(0.16 / 3), IsNan(), DoubleEq(0.04), DoubleEq(0.16 / 3), DoubleEq(0.8)));
}

TEST(Statistics, DistributionsMatchTheirTables) {
  EXPECT_NEAR(normal_quantile(0.975), 1.959964, 1e-6);
  EXPECT_NEAR(normal_cdf(-10) / 7.619853e-24, 1, 1e-6);
  EXPECT_NEAR(student_t_quantile(0.975, 10), 2.228139, 1e-6);
  EXPECT_NEAR(student_t_cdf(1, 1), 0.75, 1e-12);
  EXPECT_NEAR(chi_squared_tail(3.841459, 1), 0.05, 1e-7);
}

TEST(KaplanMeier, CountsThoseCensoredAtAnEventsTimeAsAtRisk) {
  const KaplanMeier curve({{2, true}, {1, true}, {2, false}, {3, true}, {4, false}});
  EXPECT_DOUBLE_EQ(curve.at(0.5), 1);
  EXPECT_DOUBLE_EQ(curve.at(std::nextafter(2, 0)), 0.8);
  EXPECT_DOUBLE_EQ(curve.at(2), 0.6);
  EXPECT_DOUBLE_EQ(curve.at(9), 0.3);
  EXPECT_EQ(curve.at_risk(2), 4U);
  EXPECT_EQ(curve.at_risk(4.5), 0U);
}

}  // namespace
}  // namespace nadir
