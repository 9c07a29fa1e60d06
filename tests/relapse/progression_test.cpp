#include "host/models/progression.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "host/analysis/evaluate/replicate.hpp"
#include "host/core/errors.hpp"
#include "host/core/random.hpp"
#include "tests/relapse/histories.hpp"

namespace nadir::testing {
namespace {

/// The index of the monthly visit that dates progression, or -1.
int progression_visit(const ProgressionRule& rule, const std::vector<Visit>& visits) {
  const auto progression = standing_at(rule, visits).progression;
  return progression ? static_cast<int>(progression->day / 28) : -1;
}

/// IMWG in whole hundredths of a g/dL, where nothing is rounded.
int exact_imwg(const std::vector<int>& values) {
  int nadir = values.front();
  bool was_high = false;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const int value = values[i];
    const bool high =
        (value >= nadir + 50 && 4 * value >= 5 * nadir) || (nadir >= 500 && value >= nadir + 100);
    if (high && was_high) return static_cast<int>(i);
    was_high = high;
    nadir = std::min(nadir, value);
  }
  return -1;
}

TEST(ProgressionRule, AgreesWithIntegerArithmeticInEitherUnit) {
  Random random(1, {});
  int progressed = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::vector<int> hundredths{5 * static_cast<int>(random.index(140))};
    while (hundredths.size() < 7) {
      hundredths.push_back(
          std::max(0, hundredths.back() + 5 * (static_cast<int>(random.index(25)) - 10)));
    }
    const int expected = exact_imwg(hundredths);
    progressed += expected >= 0 ? 1 : 0;
    for (const auto& [unit, divisor] : {std::pair{"g/dL", 100.0}, {"g/L", 10.0}}) {
      std::vector<double> values;
      for (const int value : hundredths) values.push_back(value / divisor);
      ASSERT_EQ(progression_visit(preset("imwg", unit), monthly(values)), expected) << unit;
    }
  }
  EXPECT_GT(progressed, 2000);
}

TEST(ProgressionRule, PresetsKeepTheirOwnNumbers) {
  EXPECT_EQ(progression_visit(preset("imwg", "g/dL"), monthly({2, 0.2, 0.7, 0.7})), 3);
  EXPECT_EQ(progression_visit(preset("recist", "cm"), monthly({9, 5, 5.9, 6})), 3);
  EXPECT_EQ(progression_visit(preset("recist", "cm"), monthly({9, 1, 1.4, 1.5})), 3);
  EXPECT_EQ(progression_visit(preset("psa", "ng/mL"), monthly({50, 20, 24, 25, 24, 25, 26})), 6);
  EXPECT_EQ(progression_visit(preset("mmr", "%"), monthly({30, 1, 2, 0.1, 0.1, 0.11})), 5);
}

TEST(ProgressionRule, CountsACensoredValueAsZero) {
  std::vector<Visit> visits = monthly({2, 0.3, 0.5, 0.5});
  EXPECT_EQ(progression_visit(preset("imwg", "g/dL"), visits), -1);
  visits[1].censored = true;
  EXPECT_EQ(progression_visit(preset("imwg", "g/dL"), visits), 3);
}

TEST(ProgressionRule, TakesALimitAboveTheMolecularLevelAsProofOfNothing) {
  std::vector<Visit> visits = monthly({30, 0.5, 2, 0.01, 0.5, 0.2});
  visits[1].censored = visits[4].censored = true;
  EXPECT_EQ(progression_visit(preset("mmr", "%"), visits), 5);
}

TEST(ProgressionRule, LetsNoValueConfirmAnotherOfTheSameDay) {
  const std::vector<Visit> visits{{0, 1}, {0, 3}, {0, 3}, {28, 0.5}, {56, 2}, {56, 2}};
  const Standing standing = standing_at(preset("imwg", "g/dL"), visits);
  EXPECT_FALSE(standing.progression);
  EXPECT_EQ(standing.high_values, 1);
}

TEST(ProgressionRule, CanDateProgressionAtTheFirstHighValue) {
  ProgressionRule rule = preset("imwg", "g/dL");
  rule.dating = ProgressionRule::Dating::first;
  const std::vector<Visit> visits = monthly({2, 1, 2, 1, 2, 2});
  EXPECT_EQ(progression_visit(rule, visits), 4);
  EXPECT_FALSE(standing_at(rule, visits, 4 * 28).progression);
}

TEST(ProgressionRule, RefusesAUnitThatIsMissingOrOfAnotherKind) {
  EXPECT_THROW(preset("imwg", ""), InputError);
  EXPECT_THROW(preset("imwg", "cm"), InputError);
}

TEST(LinearForecast, GivesThePapersFigureForAFlatPatient) {
  EXPECT_NEAR(linear_forecast(preset("imwg", "g/dL"), monthly({1, 1, 9}), 28, 28 + 168, 0.5), 0.457,
              5e-4);
}

TEST(LinearForecast, HoldsOneValueLevelAndHasNoneWithout) {
  const ProgressionRule rule = preset("imwg", "g/dL");
  EXPECT_NEAR(linear_forecast(rule, monthly({1}), 28, 196, 0.5), 0.158655, 1e-5);
  EXPECT_TRUE(std::isnan(linear_forecast(rule, std::vector<Visit>{{40, 1}}, 28, 196, 0.5)));
}

TEST(LinearForecast, EstimatesTheNoiseAboutALineAtUnevenTimes) {
  Random random(2, {});
  Patient patient;
  for (double day = 0; patient.visits.size() < 20'000; day += 1 + 50 * random.uniform()) {
    patient.visits.push_back({day, 10 + 0.01 * day + 0.3 * random.normal()});
  }
  EXPECT_NEAR(estimate_linear_sd(preset("imwg", "g/dL"), std::array<const Patient*, 1>{&patient}),
              0.3, 0.01);
}

}  // namespace
}  // namespace nadir::testing
