// Survival estimators against Freireich's 6-MP trial, as textbooks analyse it, and invariances.
#include "host/analysis/survival/estimators.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "host/core/random.hpp"

namespace nadir {
namespace {

using ::testing::HasSubstr;
using ::testing::IsNan;

struct TwoArms {
  std::vector<EventTime> times;
  std::vector<double> placebo;
};

/// Weeks of remission (Freireich et al. 1963); a negative one is censored.
TwoArms six_mp_trial() {
  TwoArms trial;
  for (const double weeks :
       {6, 6, 6, -6, 7, -9, 10, -10, -11, 13, 16, -17, -19, -20, 22, 23, -25, -32, -32, -34, -35,
        1, 1, 2, 2,  3, 4,  4,  5,   5,   8,  8,  8,   8,   11,  11, 12, 12,  15,  17,  22,  23}) {
    trial.placebo.push_back(trial.times.size() < 21 ? 0 : 1);
    trial.times.push_back({std::abs(weeks), weeks > 0});
  }
  return trial;
}

TEST(Survival, MatchesThePublishedAnalysisOfTheSixMpTrial) {
  const auto [times, placebo] = six_mp_trial();
  EXPECT_NEAR(log_rank(times, placebo).chi_squared, 16.79, 0.005);
  const CoxFit fit = fit_cox(times, placebo);
  EXPECT_NEAR(fit.coefficient, 1.5721, 1e-4);  // Breslow's ties would give 1.509
  EXPECT_NEAR(fit.standard_error, 0.4124, 1e-4);

  const KaplanMeier treated({times.begin(), times.begin() + 21});
  EXPECT_EQ(median_survival(treated), 23);
  const Interval first = survival_interval(treated.steps().front(), 0.95);
  EXPECT_NEAR(first.lower, 0.6197, 1e-4);
  EXPECT_NEAR(first.upper, 0.9516, 1e-4);
}

TEST(Survival, CoxFollowsAChangeOfUnitAndIgnoresOneOfOrigin) {
  Random random(1, {});
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<EventTime> times;
    std::vector<double> term;
    std::vector<double> moved;
    for (std::size_t i = 0, size = 2 + random.index(30); i < size; ++i) {
      term.push_back(std::pow(random.normal(), 3));
      moved.push_back(1e3 - 50 * term.back());
      times.push_back({std::ceil(-5 * std::log(random.uniform()) / std::exp(term.back())),
                       random.uniform() < 0.7});
    }
    const CoxFit fit = fit_cox(times, term);
    const CoxFit other = fit_cox(times, moved);
    ASSERT_EQ(fit.note.empty(), std::isfinite(fit.coefficient + fit.standard_error));
    ASSERT_EQ(fit.note.empty(), other.note.empty());
    EXPECT_THAT(fit.note, ::testing::Not(HasSubstr("could not")));
    if (fit.note.empty()) {
      EXPECT_NEAR(-50 * other.coefficient, fit.coefficient, 1e-6 * fit.standard_error);
    }
  }
}

TEST(Survival, CompleteSeparationGivesAReasonAndNoHazardRatio) {
  const std::vector<EventTime> times{{1, true}, {2, true}, {3, true}, {4, false}};
  for (const std::vector<double>& term : {std::vector<double>{1, 1, 0, 0}, {-4, -3, -2, -1}}) {
    EXPECT_THAT(fit_cox(times, term).coefficient, IsNan());
    EXPECT_THAT(fit_cox(times, term).note, HasSubstr("separation"));
  }
  EXPECT_GT(log_rank(times, std::vector<double>{1, 1, 0, 0}).chi_squared, 0);
}

TEST(Survival, NoEventsAndNoPatientsGiveReasons) {
  const std::vector<EventTime> censored{{1, false}, {2, false}};
  const std::vector<double> group{0, 1};
  EXPECT_THAT(fit_cox(censored, group).note, HasSubstr("no events"));
  EXPECT_THAT(log_rank(censored, group).p_value, IsNan());
  EXPECT_THAT(fit_cox({}, {}).note, HasSubstr("no patient"));
  EXPECT_THAT(log_rank({}, {}).note, HasSubstr("no patient"));
}

TEST(Survival, TTestsMatchThoseOfStudentsSleepData) {
  const std::vector first{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
  const std::vector second{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
  const MeanDifference welch = compare_means(first, second, Variances::unequal);
  EXPECT_NEAR(welch.degrees, 17.776, 1e-3);
  EXPECT_NEAR(welch.p_value, 0.07939, 1e-5);
  EXPECT_NEAR(compare_means(first, second, Variances::equal).p_value, 0.07919, 1e-5);
  EXPECT_THAT(compare_means(first, std::vector{1.0}, Variances::unequal).note, HasSubstr("fewer"));
}

}  // namespace
}  // namespace nadir
