// Adherence, alignment to the grid, and standardisation.
#include <map>

#include "host/analysis/monitoring/standardise.hpp"
#include "host/core/errors.hpp"
#include "host/core/random.hpp"
#include "tests/monitoring/cohorts.hpp"

namespace nadir::monitoring {
namespace {

std::vector<double> aligned_days(const std::vector<double>& days,
                                 LastCell last = LastCell::nearest) {
  Records records{.cohort = {.patients = {{.id = "A"}}}};
  for (const double day : days) records.cohort.patients[0].visits.push_back({day, 1});
  std::vector<double> aligned;
  for (const Cell& cell : align(records.cohort, 90, records.format_of, last).cells) {
    aligned.push_back(cell.observed ? cell.time : -1);
  }
  const auto gaps = static_cast<std::size_t>(std::count(aligned.begin(), aligned.end(), -1));
  EXPECT_EQ(aligned.size() - gaps + records.cohort.left_out.size(), days.size());
  return aligned;
}

TEST(Adherence, EqualsAdhereR) {
  NADIR_NEEDS_SHARED();
  const Csv file(testing::shared_file("data/adherence/dispensings.csv"));
  std::map<std::string, std::vector<Dispensing>> dispensings;
  for (std::size_t row = 0; row < file.rows(); ++row) {
    dispensings[file.text(row, "patient")].push_back(
        {file.number(row, "time"), file.number(row, "days_supply")});
  }
  for (const std::string name : {"cma9_published.csv", "cma9_sliding90.csv"}) {
    const Csv reference(testing::shared_file("reference/" + name));
    ASSERT_GT(reference.rows(), 10);
    for (std::size_t row = 0; row < reference.rows(); ++row) {
      const Supply supply(dispensings.at(reference.text(row, "patient")));
      EXPECT_NEAR(supply.cma9(reference.number(row, "window_start"),
                              reference.number(row, "window_end"), 730),
                  reference.number(row, "cma9"),
                  name == "cma9_published.csv" ? reference.number(row, "tolerance") : 1e-12)
          << name << ", row " << row;
    }
  }
}

TEST(Adherence, CarriesSurplusForwardAndIgnoresLaterDispensings) {
  const Supply supply({{20, 30}, {0, 30}, {100, 30}});
  EXPECT_DOUBLE_EQ(supply.cma9(0, 100, 100), (20 + 40) / 100.0);
  // Follow-up that ends on day 70 makes the second interval 50 days long.
  EXPECT_DOUBLE_EQ(supply.cma9(20, 70, 70), 40 / 50.0);
  EXPECT_DOUBLE_EQ(supply.cma9(20, 70, 130), 40 / 80.0);
  EXPECT_TRUE(std::isnan(supply.cma9(-90, 0, 130)));
}

TEST(Adherence, OverAllFollowUpIsTheShareOfDaysWithDrugInHand) {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    Random random(seed, {});
    std::vector<Dispensing> dispensings{{0, 10}};
    for (int count = 0; count < 12; ++count) {
      dispensings.push_back(
          {static_cast<double>(random.index(40) * 10), static_cast<double>(random.index(50))});
    }
    double in_hand = 0;
    double covered = 0;
    for (int day = 0; day < 365; ++day) {
      for (const Dispensing& one : dispensings) in_hand += one.time == day ? one.days_supplied : 0;
      covered += in_hand > 0 ? 1 : 0;
      in_hand = std::max(in_hand - 1, 0.0);
    }
    EXPECT_NEAR(Supply(dispensings).cma9(0, 365, 365), covered / 365, 1e-12) << seed;
  }
}

TEST(Alignment, TakesTheNearestResultOnceAndTheEarlierOfTwo) {
  EXPECT_THAT(aligned_days({-60, 5, 80, 100, 280}), ElementsAre(5, 80, -1, 280));
  EXPECT_THAT(aligned_days({45, 180}), ElementsAre(45, -1, 180));
  EXPECT_THAT(aligned_days({0, 45, 180}), ElementsAre(0, 45, 180));
  EXPECT_THAT(aligned_days({-60}), ElementsAre());
}

TEST(Alignment, KeepsTheLatestResultForAPrediction) {
  EXPECT_THAT(aligned_days({0, 88, 120}), ElementsAre(0, 88));
  EXPECT_THAT(aligned_days({0, 88, 120}, LastCell::latest), ElementsAre(0, 120));
}

TEST(Alignment, RefusesATimeFarPastAnyFollowUp) {
  EXPECT_THROW(aligned_days({0, 1e12}), InputError);
}

TEST(Standardisation, DividesByTheMedianBaselineOfEachFormatAmongTrainingPatients) {
  Records records = records_of(std::vector<Patient>{{"A", {{0, 10}, {90, 0}, {180, 0.02}}},
                                                    {"B", {{0, 30}, {90, 0.2, true}}},
                                                    {"C", {{0, 0.5}, {90, 0.005}}},
                                                    {"D", {{0, 2000}, {90, 1e-9}}}});
  records.formats = {"percent", "ratio"};
  records.grid = align(records.cohort, 90,
                       [](std::size_t patient, const Visit&) { return patient == 2 ? 1 : 0; });
  const auto standardiser = Standardiser::learn(records, {0, 1, 2}, read_options(Settings()));
  const std::vector<double> expected{std::log10(0.5),  -3, -3, std::log10(1.5), -2, 0, -2, 2,
                                     std::log10(5e-11)};
  EXPECT_THAT(standardiser.standardised(records.grid),
              ::testing::Pointwise(DoubleNear(1e-12), expected));
  EXPECT_TRUE(standardiser.undetected(records.grid.of(0)[1]));
  EXPECT_THROW(standardiser.threshold(0.1, ""), InputError);
  EXPECT_NEAR(standardiser.threshold(0.05, "ratio"), -1, 1e-12);
}

}  // namespace
}  // namespace nadir::monitoring
