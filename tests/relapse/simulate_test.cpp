#include "host/models/simulate.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "tests/relapse/histories.hpp"

namespace nadir::testing {
namespace {

Simulation plain_simulation() {
  return {.population = {.alpha = {-3.5, -6, -3, 0.8},
                         .omega = {0.6, 0.5, 1.5, 0.4},
                         .sigma = 0.1,
                         .proportional = 0.2},
          .schedule = {.visits = 12, .jitter = 0.1, .missed = 0.1}};
}

void expect_standard_normal(const std::vector<double>& values) {
  const double error = 1 / std::sqrt(static_cast<double>(values.size()));
  EXPECT_NEAR(mean(values), 0, 4 * error);
  EXPECT_NEAR(variance(values), 1, 4 * std::sqrt(2.0) * error);
}

TEST(SimulateCohort, FollowsTheFittedModelUnderEveryError) {
  for (const auto error : {ErrorScale::additive, ErrorScale::combined, ErrorScale::lognormal}) {
    Simulation simulation = plain_simulation();
    simulation.error = error;
    simulation.detection_limit = -std::numeric_limits<double>::infinity();
    simulation.population.beta[2] = {2};
    Design design{{"x"}};
    for (int i = 0; i < 1000; ++i) design.values.push_back(i % 2);
    const auto [cohort, effects] = simulate_cohort(simulation, 1000, design, {1, 2});
    std::vector<double> shares;
    std::vector<double> residuals;
    for (std::size_t i = 0; i < effects.size(); ++i) {
      const auto [rho_s, rho_r, pi_r, m0] = effects[i];
      shares.push_back((std::log(pi_r / (1 - pi_r)) + 3 - 2 * design.values[i]) / 1.5);
      for (const Visit& visit : cohort.patients[i].visits) {
        const double f =
            m0 * (pi_r * std::exp(rho_r * visit.time) + (1 - pi_r) * std::exp(rho_s * visit.time));
        const double sd = std::hypot(0.1, error == ErrorScale::combined ? 0.2 * f : 0);
        residuals.push_back(
            (error == ErrorScale::lognormal ? std::log(visit.value / f) : visit.value - f) / sd);
      }
    }
    expect_standard_normal(shares);
    expect_standard_normal(residuals);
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
  simulation.population.alpha[1] = 10;
  EXPECT_THROW(simulate_cohort(simulation, 3, {}, {}), InputError);
}

}  // namespace
}  // namespace nadir::testing
