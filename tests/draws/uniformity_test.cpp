// The simultaneous bands, against enumeration and simulation.
#include "host/analysis/calibrate/ranks.hpp"

#include <gtest/gtest.h>

#include <map>

#include "host/core/random.hpp"

namespace nadir::testing {
namespace {

bool leaves_band(const std::vector<std::size_t>& counts, const EcdfBand& band) {
  std::size_t total = 0;
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    total += counts[rank];
    if (total < band.lower[rank] || total > band.upper[rank]) return true;
  }
  return false;
}

TEST(Uniformity, PValueIsTheExactShareOfOutcomesAtLeastAsExtreme) {
  const std::size_t outcomes = std::size_t{1} << 14U;  // seven ranks, each one of four values
  std::map<std::vector<std::size_t>, std::size_t> ways;
  for (std::size_t outcome = 0; outcome < outcomes; ++outcome) {
    std::vector<std::size_t> counts(4);
    for (unsigned rank = 0; rank < 7; ++rank) ++counts[(outcome >> (2 * rank)) % 4];
    ++ways[counts];
  }
  std::map<double, std::size_t> by_p_value;
  for (const auto& [counts, number] : ways) by_p_value[uniformity_p_value(counts)] += number;
  ASSERT_GT(by_p_value.size(), 8);
  std::size_t as_extreme = 0;
  for (const auto& [p_value, number] : by_p_value) {
    as_extreme += number;
    EXPECT_NEAR(p_value, static_cast<double>(as_extreme) / outcomes, 1e-10);
  }
}

TEST(Uniformity, UniformRanksLeaveTheBandAtTheStatedRateAndJustWhenThePValueSaysSo) {
  const EcdfBand band = simultaneous_band(300, 100, 0.05);
  Random random(1, {});
  int alarms = 0;
  for (int trial = 0; trial < 10'000; ++trial) {
    std::vector<std::size_t> counts(100);
    for (int rank = 0; rank < 300; ++rank) ++counts[random.index(100)];
    alarms += leaves_band(counts, band) ? 1 : 0;
    if (trial < 150) {
      EXPECT_EQ(leaves_band(counts, band), uniformity_p_value(counts) <= 0.05);
    }
  }
  EXPECT_NEAR(alarms, 500, 66);  // three standard errors
}

TEST(Uniformity, RanksAllAtOneEndHaveAVanishingPValue) {
  std::vector<std::size_t> counts(100);
  counts.back() = 1000;
  EXPECT_LT(uniformity_p_value(counts), 1e-100);
}

}  // namespace
}  // namespace nadir::testing
