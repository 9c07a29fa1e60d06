#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "host/analysis/evaluate/outcomes.hpp"
#include "host/analysis/evaluate/study_scores.hpp"
#include "host/core/random.hpp"
#include "tests/relapse/histories.hpp"

namespace nadir::testing {
namespace {

FollowUp followed(EventTime end) {
  FollowUp course{.days = {0, end.time}, .clear_until = end.time};
  if (end.event) course.event = {end.time, end.time};
  return course;
}

std::vector<WindowOutcome> outcomes_of(const std::vector<FollowUp>& patients, ForecastWindow window,
                                       LostPatients lost = LostPatients::weighted) {
  std::vector<std::size_t> all(patients.size());
  std::iota(all.begin(), all.end(), 0);
  return window_outcomes(patients, all, window, lost);
}

TEST(WindowOutcomes, TakeTheWindowAsOpenAtTheLandmarkAndClosedAtItsEnd) {
  std::vector<FollowUp> patients;
  for (const EventTime end :
       {EventTime{10, true}, {10, false}, {20, true}, {20, false}, {19, false}, {21, true}}) {
    patients.push_back(followed(end));
  }
  const auto statuses = [&](LostPatients lost) {
    std::string names;
    for (const WindowOutcome& outcome : outcomes_of(patients, {10, 20}, lost)) {
      names += std::string(status_name(outcome.status)) + " ";
    }
    return names;
  };
  EXPECT_EQ(statuses(LostPatients::weighted),
            "progressed-before left-before event no-event censored no-event ");
  EXPECT_EQ(statuses(LostPatients::any_visit),
            "progressed-before left-before event no-event no-event censored ");
}

TEST(WindowOutcomes, WeighToTheKaplanMeierRateWithTies) {
  Random random(3, {});
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<EventTime> ends{{2, true}, {12, false}};
    while (ends.size() < 30)
      ends.push_back({1.0 + static_cast<double>(random.index(12)), random.uniform() < 0.5});
    std::vector<FollowUp> patients;
    for (const EventTime end : ends) patients.push_back(followed(end));
    ASSERT_NEAR(event_rate(outcomes_of(patients, {0, 8})), 1 - KaplanMeier(ends).at(8), 1e-12);
  }
}

TEST(WindowOutcomes, HaveNoWeightsIfNoOneIsFollowedThrough) {
  const auto outcomes = outcomes_of({followed({3, true}), followed({5, false})}, {0, 8});
  EXPECT_TRUE(std::isnan(outcomes.front().weight));
  EXPECT_TRUE(std::isnan(event_rate(outcomes)));
}

TEST(WindowOutcomes, CountAFurtherEventThatComesFirst) {
  const Patient patient{"A", monthly({2, 1, 2, 2})};
  const ProgressionRule rule = preset("imwg", "g/dL");
  const std::vector<FollowUp> patients{follow_up(rule, patient, 50), follow_up(rule, patient, 100)};
  EXPECT_EQ(patients[0].event->day, 50);
  EXPECT_EQ(patients[1].event->day, 84);
  EXPECT_NEAR(further_event_risk(patients, std::array<std::size_t, 2>{0, 1}, {0, 134}),
              1 - std::exp(-1.0), 1e-12);
}

std::vector<ScoredForecast> tied_forecasts(Random& random) {
  std::vector<ScoredForecast> forecasts{{0.5, true}, {0.5, false}};
  while (forecasts.size() < 25) {
    const double probability = static_cast<double>(random.index(6)) / 5;
    forecasts.push_back({probability, random.uniform() < probability, 1 + random.uniform()});
  }
  return forecasts;
}

TEST(Metrics, AucIsTheWeightedShareOfPairsInOrder) {
  Random random(4, {});
  for (int trial = 0; trial < 100; ++trial) {
    const std::vector<ScoredForecast> forecasts = tied_forecasts(random);
    double ordered = 0;
    double pairs = 0;
    for (const ScoredForecast& event : forecasts) {
      for (const ScoredForecast& other : forecasts) {
        if (!event.event || other.event) continue;
        const double credit =
            event.probability == other.probability ? 0.5 : event.probability > other.probability;
        ordered += event.weight * other.weight * credit;
        pairs += event.weight * other.weight;
      }
    }
    ASSERT_NEAR(ScoredSet(forecasts).probability_metrics()[0].value, ordered / pairs, 1e-12);
  }
}

TEST(Metrics, ThresholdRulesBeatEveryOtherThreshold) {
  constexpr std::size_t f1 = 1;
  constexpr std::size_t sensitivity = 3;
  Random random(5, {});
  for (int trial = 0; trial < 100; ++trial) {
    const ScoredSet set(tied_forecasts(random));
    const MetricValue sensitive = set.threshold_for_sensitivity(0.8);
    ASSERT_GE(set.decision_metrics(sensitive)[sensitivity].value, 0.8);
    ASSERT_LT(set.decision_metrics({sensitive.value + 1e-9})[sensitivity].value, 0.8);
    const double best = set.decision_metrics(set.threshold_for_best_f1())[f1].value;
    for (int step = 0; step <= 20; ++step)
      ASSERT_LE(set.decision_metrics({step / 20.0})[f1].value, best);
  }
}

TEST(Metrics, AreMissingWithAReasonAndNeverZeroWithoutEvents) {
  const ScoredSet set({{0.1, false}, {0.3, false}});
  EXPECT_EQ(set.probability_metrics()[0].why, Undefined::no_events);
  EXPECT_NEAR(set.probability_metrics()[1].value, 0.05, 1e-12);
  const DecisionMetrics metrics = set.decision_metrics({0.5});
  for (const std::size_t metric : {1, 2, 3}) {
    EXPECT_TRUE(std::isnan(metrics.at(metric).value));
    EXPECT_NE(metrics.at(metric).why, Undefined::no);
  }
  EXPECT_EQ(metrics[4].value, 1);
}

}  // namespace
}  // namespace nadir::testing
