// What is derived from an OU posterior, against simulation and direct calculation.
#include <algorithm>
#include <numbers>

#include "host/analysis/ou/ou_summaries.hpp"
#include "host/diagnostics/memory_draws.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/ou_cohorts.hpp"

namespace nadir {
namespace {

/// The draws as one chain.
void store_ou_draws(MemoryDraws& store, const std::vector<OuParameters>& draws) {
  const std::vector<std::string> groups(draws[0].theta.size());
  const std::vector<std::string> patients(draws[0].mu.size());
  store.start({{{"theta", Role::shared, "group", groups},
                {"sigma", Role::shared, "group", groups},
                {"tau"},
                {"mu", Role::individual, "patient", patients}}},
              1);
  std::vector<float> values;
  for (const OuParameters& draw : draws) {
    for (const auto& part : {draw.theta, draw.sigma, {draw.tau}, draw.mu}) {
      values.insert(values.end(), part.begin(), part.end());
    }
  }
  store.append({values.data(), 1, draws.size(), store.layout().columns()});
}

std::vector<OuParameters> ou_prior_draws(const OuModel& model, std::size_t count,
                                         std::size_t groups, std::size_t patients) {
  Random random(9, {});
  std::vector<OuParameters> draws(count);
  for (OuParameters& draw : draws) draw = draw_ou_prior(model, groups, patients, random);
  return draws;
}

NADIR_BACKEND_SUITE(OuPaths);

TEST_P(OuPaths, BandsAndMeansMatchSimulatedPaths) {
  for (const OuKind kind : {OuKind::direct, OuKind::latent}) {
    OuModel model = testing::default_ou_model(kind);
    model.origin = 100;
    model.unit = 3;
    const OuCohort cohort = testing::ragged_ou_cohort(model, std::vector(260, 5), 2);
    const std::vector<OuParameters> draws = ou_prior_draws(model, 37, 2, 260);
    MemoryDraws store;
    store_ou_draws(store, draws);
    const OuSeries& series = cohort.series[259];
    const OuPath path = predict_ou_paths(GetParam(), store, model, cohort, 512, 0.9)[259];

    Random random(1, {});
    std::array<std::vector<double>, 5> simulated;
    for (std::size_t k = 0; k < 1000 * draws.size(); ++k) {
      const auto values =
          simulate_ou_values(model, draws[k % draws.size()].process(259, series.group),
                             series.years, series.values[0], random);
      for (std::size_t j = 0; j < values.size(); ++j) simulated[j].push_back(values[j]);
    }
    double log_likelihood = 0;
    for (std::size_t j = 1; j < path.size(); ++j) {
      const auto count = static_cast<double>(simulated[j].size());
      const auto below = [&](double bound) {
        return std::count_if(simulated[j].begin(), simulated[j].end(),
                             [&](double x) { return x < bound; }) /
               count;
      };
      EXPECT_NEAR(path[j].mean, mean(simulated[j]), 4 * std::sqrt(variance(simulated[j]) / count));
      EXPECT_NEAR(below(path[j].lower), 0.05, 0.005);
      EXPECT_NEAR(below(path[j].median), 0.5, 0.011);
      EXPECT_NEAR(below(path[j].upper), 0.95, 0.005);
      log_likelihood += path[j].log_likelihood;
    }
    double expected = 0;
    for (const OuParameters& draw : draws) {
      expected +=
          ou_log_likelihood(model, draw.process(259, series.group), series.years, series.values) /
          37;
    }
    EXPECT_NEAR(log_likelihood / expected, 1, 1e-3);
    EXPECT_NEAR(path[1].one_step, path[1].mean, 1e-4);
  }
}

TEST(OuHdi, IsTheShortestIntervalOfTheSortedDraws) {
  Random random(2, {});
  for (const std::size_t count : {1, 2, 19, 1000, 1025, 30000}) {
    for (const double grain : {1e-6, 0.5}) {
      std::vector<float> draws(count);
      for (float& draw : draws)
        draw = static_cast<float>(grain * std::round(std::exp(random.normal()) / grain));
      const PosteriorMean found = mean_and_hdi(draws, 0.95);
      std::sort(draws.begin(), draws.end());
      const auto span = static_cast<std::size_t>(0.95 * static_cast<double>(count));
      std::size_t best = 0;
      for (std::size_t i = 0; i + span < count; ++i) {
        if (draws[i + span] - draws[i] < draws[best + span] - draws[best]) best = i;
      }
      EXPECT_EQ(found.lower, draws[best]);
      EXPECT_EQ(found.upper, draws[best + span]);
    }
  }
}

TEST(OuGroups, DerivedQuantitiesAndComparisonsFollowTheirDefinitions) {
  const OuModel model = testing::default_ou_model(OuKind::direct);
  MemoryDraws store;
  store_ou_draws(store, {{{1, 2}, {0.5, 1}, 0, 0, 0, {0}}, {{4, 2}, {1, 2}, 0, 0, 0, {0}}});
  const auto groups =
      compare_ou_groups(store, model, testing::ragged_ou_cohort(model, {3, 5, 2}, 2), 0.95);
  EXPECT_EQ(groups[0].patients, 2);
  EXPECT_EQ(groups[0].transitions, 3);
  EXPECT_DOUBLE_EQ(groups[1].quantities[ou_quantity::drift_to_noise].mean, 1.25);
  EXPECT_DOUBLE_EQ(groups[1].quantities[ou_quantity::stationary_variance].upper, 1);
  EXPECT_NEAR(groups[0].quantities[ou_quantity::half_life].mean, std::numbers::ln2 * 0.625, 1e-7);
  EXPECT_EQ(groups[0].exceeds[ou_quantity::theta][1], 0.5);
  EXPECT_EQ(groups[0].exceeds[ou_quantity::sigma][1], 0);
  EXPECT_EQ(groups[1].exceeds[ou_quantity::sigma][0], 1);
}

TEST(OuGroups, ThePriorItselfShowsNoContraction) {
  OuModel model = testing::default_ou_model(OuKind::direct);
  model.unit = 7;
  MemoryDraws store;
  store_ou_draws(store, ou_prior_draws(model, 4000, 1, 1));
  const auto groups =
      compare_ou_groups(store, model, testing::ragged_ou_cohort(model, {3}, 1), 0.95);
  for (const double contraction : groups[0].contraction) EXPECT_NEAR(contraction, 0, 0.09);
}

TEST(OuChecks, ScoresMatchAWorkedExample) {
  const OuCohort cohort{.series = {{"A", 0, {0, 1, 2}, {1, 2, 6}}}};
  const std::vector<OuPath> paths{{{1, 1, 1, 1}, {3, 1, 3, 5, 2, -1}, {3, 0, 3, 5, 4, -2}}};
  const OuChecks skipped = check_ou_paths(cohort, paths, {.resamples = 10});
  const OuScores expected{std::sqrt(5.0), 0.5, -0.25,         -1.5, 4.5, 2, std::sqrt(13.0),
                          std::sqrt(2.0), 2,   std::sqrt(8.5)};
  for (std::size_t k = 0; k < ou_score::count; ++k) {
    EXPECT_NEAR(skipped.patients[0][k], expected[k], 1e-12) << ou_score::names[k];
  }
  EXPECT_TRUE(std::isnan(skipped.cohort[ou_score::rmse].lower));
  const OuScores scored = check_ou_paths(cohort, paths, {.first = FirstValue::scored}).patients[0];
  EXPECT_NEAR(scored[ou_score::coverage], 2.0 / 3, 1e-12);
  EXPECT_NEAR(scored[ou_score::r2], 1 - 10.0 / 14, 1e-12);
}

}  // namespace
}  // namespace nadir
