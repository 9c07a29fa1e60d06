// The monitoring study: schedules replayed on recorded visits.
#include <gmock/gmock.h>

#include <cmath>

#include "host/analysis/evaluate/evaluate.hpp"
#include "host/core/random.hpp"
#include "host/models/error_choice.hpp"
#include "host/models/forecast/correction.hpp"
#include "host/models/forecast/history_risks.hpp"
#include "tests/relapse/histories.hpp"

namespace nadir::testing {
namespace {

using ::testing::ElementsAre;

/// A value is high from 0.5 above the lowest so far, and two in a row are progression.
ReplayOutcome replayed(const Patient& patient, double level,
                       const Adviser& adviser = fixed_adviser(), double leeway = 0) {
  const Patient* one = &patient;
  return replay_schedules(preset("imwg", "g/dL"), {&one, 1}, {&level, 1}, leeway, adviser)[0][0];
}

TEST(Schedule, FollowsAHandWorkedExample) {
  // The whole record confirms progression on day 196.
  const Patient patient{"a", monthly({3, 2, 1, 1, 1.1, 1.3, 1.6, 1.8, 2, 2.2, 2.4})};
  std::vector<double> gaps{60, 10, 120};
  std::vector<std::vector<double>> shown;
  const auto stub = [&](std::span<const AdviceRequest> requests) {
    std::vector<double>& values = shown.emplace_back();
    for (const Visit& visit : requests[0].history->visits) values.push_back(visit.value);
    return std::vector{gaps.at(shown.size() - 1)};
  };
  const ReplayOutcome outcome = replayed(patient, 0.05, stub);
  // Due on days 60, 66 and 204; the last is high, so the next visit is taken unasked.
  EXPECT_THAT(outcome.days, ElementsAre(56, 84, 196, 224));
  EXPECT_THAT(shown, ElementsAre(ElementsAre(3), ElementsAre(3, 1), ElementsAre(3, 1, 1)));
  EXPECT_THAT(schedule_metrics({&outcome, 1}, 28), ElementsAre(3.0 / 7, 28, 0, 0, 0, 1));
  EXPECT_EQ(schedule_metrics({&outcome, 1}, 27)[ScheduleMetric::late], 1);
}

TEST(Schedule, TakesAVisitThatOverrunsWithinTheLeeway) {
  const Patient patient{"a", {{0, 1}, {29, 1}, {58, 1}, {86, 1}, {114, 1}}};
  EXPECT_THAT(replayed(patient, 56).days, ElementsAre(29, 58, 114));
  EXPECT_THAT(replayed(patient, 56, fixed_adviser(), 0.125).days, ElementsAre(58, 114));
}

TEST(Schedule, KnowsTheBaselineAndPaysForTheTailOfARecord) {
  const Patient patient{"a", {{-9, 1}, {-2, 1}, {26, 1}, {54, 1}, {82, 1}}};
  const ReplayOutcome outcome = replayed(patient, 56);
  EXPECT_THAT(outcome.days, ElementsAre(54));
  EXPECT_EQ(outcome.tests, 1.5);
  EXPECT_EQ(outcome.recorded_tests, 3);
  EXPECT_FALSE(outcome.delay);
  EXPECT_EQ(replayed({"b", {{5, 1}}}, 56).tests, 0);
}

TEST(Schedule, ARecordThatEndsAtProgressionDoesNotShortenTheDelay) {
  const Patient patient{"a", monthly({1, 1, 1, 1, 1.6, 1.8})};
  const ReplayOutcome past = replayed(patient, 84);  // high on day 168, confirmed 28 days later
  EXPECT_THAT(past.days, ElementsAre(84));
  EXPECT_EQ(past.delay, 56);
  EXPECT_EQ(past.tests, 3);
  EXPECT_TRUE(past.inferred && !past.missed);
  const ReplayOutcome last = replayed(patient, 140);
  EXPECT_EQ(last.delay, 28);
  EXPECT_EQ(last.tests, 2);
}

TEST(Schedule, AProgressionHiddenByAMissedNadirIsLate) {
  const ReplayOutcome outcome = replayed({"a", monthly({3, 1, 1.6, 1.7})}, 56);
  EXPECT_TRUE(outcome.missed);
  EXPECT_EQ(outcome.delay, 56 + 2 * 56 + 28 - 84);
  EXPECT_EQ(schedule_metrics({&outcome, 1}, 1000)[ScheduleMetric::late], 1);
}

TEST(Schedule, UsesNoVisitFromAFallAfterProgression) {
  const ReplayOutcome outcome = replayed({"a", monthly({1, 1.6, 1.8, 2, 0.5, 0.4, 0.4})}, 112);
  EXPECT_TRUE(outcome.days.empty());
  EXPECT_EQ(outcome.delay, 112 + 28 - 56);
}

TEST(Schedule, AFindingThatTheWholeRecordLacksSavesNoLaterTest) {
  // Only without the 1.4 between them do two low values in a row confirm a nadir of 1.
  const Patient patient{"a", monthly({3, 1.4, 1, 1.4, 1, 1.6, 1.6, 1.6, 1.6, 1.6})};
  const Patient* one = &patient;
  const double gap = 56;
  const ReplayOutcome outcome =
      replay_schedules(rule_named("imwg", "g/dL"), {&one, 1}, {&gap, 1}, 0, fixed_adviser())[0][0];
  EXPECT_THAT(outcome.days, ElementsAre(56, 112, 168, 196));
  EXPECT_TRUE(outcome.premature);
  EXPECT_FALSE(outcome.delay);
  EXPECT_EQ(outcome.recorded_tests, 7);
}

/// Monthly visits for three years or until progression; the first half of the patients train.
class AdvisedCohort : public ::testing::Test {
 protected:
  AdvisedCohort() {
    Random random(1, {});
    for (int number = 0; number < 160; ++number) {
      const double regrowth = 0.003 * std::exp(0.7 * random.normal());
      const double decay = 0.03 * std::exp(0.3 * random.normal());
      const double start = 3 * std::exp(0.2 * random.normal());
      const double resistant = 0.1 * std::exp(0.3 * random.normal());
      Patient& patient = patients.emplace_back(Patient{std::to_string(number)});
      for (double day = 0; day < 1100 && !standing_at(forecast.rule, patient).progression;
           day += 28) {
        const double mean =
            start * std::lerp(std::exp(-decay * day), std::exp(regrowth * day), resistant);
        patient.visits.push_back({day, std::max(0.01, mean + 0.05 * random.normal())});
      }
    }
    for (const Patient& patient : patients)
      (training.size() < patients.size() / 2 ? training : test).push_back(&patient);
    quick.emplace(choose_model(options.model, training, "g/dL", options.sampler, context).model,
                  training, options.sampler, context.device.cpu_target, context);
  }

  auto replay(const std::vector<double>& levels, const Adviser& adviser) const {
    return replay_schedules(forecast.rule, test, levels, options.schedule.leeway, adviser);
  }
  Adviser advice() const { return curve_adviser(*quick, none, forecast, context); }

  const EvaluateOptions options = read_evaluate_options(
      Settings({{"curve.error", "additive"}, {"progression.nadir", "lowest"}}));
  const ForecastSettings forecast = options.forecast.in_unit("g/dL");
  const Context context;
  const Correction none;
  std::vector<Patient> patients;
  std::vector<const Patient*> training, test;
  std::optional<QuickModel> quick;
};

TEST_F(AdvisedCohort, ALimitOfZeroSavesNothingAndDelaysNothing) {
  EXPECT_THAT(schedule_metrics(replay({0}, advice())[0], 0),
              ElementsAre(0, 0, 0, 0, 0, ::testing::Gt(20)));
}

TEST_F(AdvisedCohort, TheAdviceSavesMoreThanAFixedScheduleWithAsMuchDelay) {
  using Metric = ScheduleMetric;
  const auto advised = schedule_metrics(replay({0.02}, advice())[0], 28);
  // The delay lies between those of two fixed schedules, and so of a mixture of them.
  auto shorter = schedule_metrics(replay({28}, fixed_adviser())[0], 28);
  for (const auto& outcomes : replay({56, 84, 112, 140, 168}, fixed_adviser())) {
    const auto longer = schedule_metrics(outcomes, 28);
    EXPECT_EQ(longer[Metric::progressions], advised[Metric::progressions]);
    const double share = (advised[Metric::mean_delay] - shorter[Metric::mean_delay]) /
                         (longer[Metric::mean_delay] - shorter[Metric::mean_delay]);
    if (share <= 1) {
      EXPECT_GT(advised[Metric::tests_saved],
                std::lerp(shorter[Metric::tests_saved], longer[Metric::tests_saved], share) + 0.05);
      return;
    }
    shorter = longer;
  }
  FAIL() << "No fixed schedule has as long a delay.";
}

TEST_F(AdvisedCohort, AValueThatWasPassedOverChangesNoAdvice) {
  std::vector<std::vector<double>> rounds;
  const auto recording = [&](std::span<const AdviceRequest> requests) {
    return rounds.emplace_back(advice()(requests));
  };
  const auto outcomes = replay({0.1}, recording)[0];
  const auto before = std::exchange(rounds, {});
  // Whether and when the whole record progresses stays the same, since that ends a replay.
  int changed = 0;
  for (std::size_t i = 0; i < test.size(); ++i) {
    Patient& patient = patients[training.size() + i];
    const auto ending = [&] {
      return standing_at(forecast.rule, patient).progression.value_or(Progression{}).confirmed;
    };
    const double real_ending = ending();
    for (Visit& visit : std::span(patient.visits).subspan(1)) {
      if (std::ranges::count(outcomes[i].days, visit.time) > 0) continue;
      const double real = std::exchange(visit.value, visit.value + 0.3);
      if (ending() != real_ending) visit.value = real;
      changed += visit.value != real ? 1 : 0;
    }
  }
  replay({0.1}, recording);
  EXPECT_GT(changed, 500);
  EXPECT_EQ(rounds, before);
}

TEST_F(AdvisedCohort, EvaluateTabulatesTheStudyAndNoForecastDependsOnIt) {
  Dataset few{Cohort{.unit = "g/dL"}};
  few.cohort.patients.assign(patients.begin(), patients.begin() + 30);
  const auto run = [&](const char* limits, int threads) {
    return evaluate(few,
                    read_evaluate_options(Settings({{"evaluate.replicates", "2"},
                                                    {"evaluate.landmarks", "12"},
                                                    {"evaluate.models", "population"},
                                                    {"curve.error", "additive"},
                                                    {"evaluate.fixed_schedules", "2"},
                                                    {"evaluate.risk_limits", limits}})),
                    {.threads = threads})
        .tables;
  };
  const auto with = run("0.1,0", 1);
  const auto& rows = with.at("schedule").rows;
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0][2].number(), 0);
  EXPECT_GT(rows[1][2].number(), 0.3);
  EXPECT_EQ(rows[2][0].text(), "every-56-days");
  EXPECT_EQ(terminal_text(run("0,0.1", 2).at("schedule")), terminal_text(with.at("schedule")));
  const auto without = run("", 1);
  EXPECT_FALSE(without.contains("schedule"));
  EXPECT_EQ(terminal_text(without.at("forecasts")), terminal_text(with.at("forecasts")));
}

}  // namespace
}  // namespace nadir::testing
