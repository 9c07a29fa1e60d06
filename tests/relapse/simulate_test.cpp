#include "host/models/simulate.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "tests/relapse/histories.hpp"
#include "tests/support/plain_model.hpp"

namespace nadir::testing {
namespace {

Simulation plain_simulation(const PlainError& error = {{}, 0.1}) {
  Simulation simulation{
      .model = {curve_named("biexponential"), {error.family}, {.regressed = {1, 2}}},
      .population = {{-3.5, -6, -3, 0.8, std::log(0.6), std::log(0.5), std::log(1.5),
                      std::log(0.4)}},
      .schedule = {.visits = 12, .jitter = 0.1, .missed = 0.1}};
  error.write(&simulation.population.shared.at(simulation.model.index().noise(0)));
  return simulation;
}

void expect_standard_normal(const std::vector<double>& values) {
  const double error = 1 / std::sqrt(static_cast<double>(values.size()));
  EXPECT_NEAR(mean(values), 0, 4 * error);
  EXPECT_NEAR(variance(values), 1, 4 * std::sqrt(2.0) * error);
}

TEST(SimulateCohort, FollowsTheFittedModelUnderEveryError) {
  for (const ErrorFamily& family : every_error_family()) {
    SCOPED_TRACE(describe_error(family, ""));
    const PlainError error{family, 0.1, 0.2, 0.15};
    Simulation simulation = plain_simulation(error);
    simulation.detection_limit = std::numeric_limits<double>::lowest();
    simulation.population.beta = {0, 2};
    Design design{{"x"}};
    for (int i = 0; i < 1000; ++i) design.values.push_back(i % 2);
    const auto [cohort, effects] = simulate_cohort(simulation, 1000, design, {1, 2});
    std::vector<double> shares;
    std::vector<double> residuals;
    std::vector<double> zeros;
    for (std::size_t i = 0; i < effects.size(); ++i) {
      const double pi_r = effects[i][2];
      shares.push_back((std::log(pi_r / (1 - pi_r)) + 3 - 2 * design.values[i]) / 1.5);
      for (const Visit& visit : cohort.patients[i].visits) {
        zeros.push_back(visit.censored ? 1 : 0);
        if (visit.censored) continue;
        const double below =
            error.below(plain_curve("biexponential", effects[i], visit.time), visit.value);
        residuals.push_back(
            normal_quantile((below - error.false_share()) / (1 - error.false_share())));
      }
    }
    expect_standard_normal(shares);
    expect_standard_normal(residuals);
    EXPECT_NEAR(mean(zeros), error.false_share(), 4 * std::sqrt(variance(zeros) / zeros.size()));
  }
}

TEST(SimulateCohort, EndsFollowUpAtProgressionAndCensorsAtTheLimit) {
  Simulation simulation = plain_simulation();
  simulation.stop_at = preset("imwg", "g/dL");
  simulation.detection_limit = 0.1;
  simulation.never_responders = 0.25;
  const auto [cohort, effects] = simulate_cohort(simulation, 2000, {}, {3, 4});
  int progressed = 0;
  int resistant = 0;
  for (std::size_t i = 0; i < effects.size(); ++i) {
    const std::vector<Visit>& visits = cohort.patients[i].visits;
    for (const Visit& visit : visits) ASSERT_EQ(visit.censored, visit.value <= 0.1);
    resistant += effects[i][2] == 1 ? 1 : 0;
    const auto progression = standing_at(*simulation.stop_at, visits).progression;
    if (!progression) continue;
    ++progressed;
    ASSERT_EQ(progression->day, visits.back().time);
  }
  EXPECT_GT(progressed, 200);
  EXPECT_NEAR(resistant, 500, 80);
}

TEST(SimulateCohort, KeepsGivenVisitTimesAndRefusesOverflow) {
  const std::vector<Patient> schedules{{"A", {{0, 1}, {9.5, 1}}}, {"B", {{3, 1}}}};
  Simulation simulation = plain_simulation();
  simulation.visits_of = schedules;
  EXPECT_EQ(simulate_cohort(simulation, 3, {}, {}).cohort.patients[2].visits.back().time, 9.5);
  simulation.population.shared[1] = 10;
  EXPECT_THROW(simulate_cohort(simulation, 3, {}, {}), InputError);
}

}  // namespace
}  // namespace nadir::testing
