// The batch engine: what a fit's draws may and may not depend on, and when it stops.
#include "host/engine/batch.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "host/core/parallel.hpp"
#include "tests/support/curve_fits.hpp"

namespace nadir {
namespace {

std::vector<float> all_draws(const DrawStore& store) {
  std::vector<float> values(store.layout().columns() * store.chains() * store.draws());
  store.read(0, store.layout().columns(), values);
  return values;
}

SamplerSettings few_draws() {
  SamplerSettings settings = testing::short_run(2, 50);
  settings.draws = 20;
  return settings;
}

TEST(Batch, AFitIsTheSameAloneOrAmongOthersOnAnyThreadsAndBudget) {
  const testing::PriorDraw draw({.covariates = 2}, std::vector<int>(20, 4), 1);
  const auto make = [&](std::size_t index) {
    return Fit{.key = {static_cast<std::uint32_t>(index)}, .posterior = curve_posterior(draw.fit)};
  };
  std::vector<std::vector<float>> alone;
  for (std::size_t index = 0; index < 9; ++index)
    alone.push_back(all_draws(*run_fit(make(index), few_draws()).draws));
  EXPECT_NE(alone[0], alone[1]);

  for (const int threads : {1, 2, 7}) {
    for (const std::size_t bytes : {std::size_t{1}, std::size_t{1} << 30U}) {
      SamplerSettings settings = few_draws();
      settings.memory_bytes = bytes;
      std::vector<std::vector<float>> together(alone.size());
      set_threads(threads);
      run_batch({alone.size(), make,
                 [&](std::size_t index, const FitResult& done) {
                   together[index] = all_draws(*done.draws);
                 }},
                settings, Device().cpu_target);
      EXPECT_EQ(together, alone) << threads << " threads";
    }
  }
  set_threads(0);
}

TEST(Batch, NothingPastACutOffChangesADraw) {
  testing::PriorDraw draw({}, std::vector<int>(20, 6), 2);
  Patient changed = *draw.fit.members[3].patient;
  draw.fit.members[3].cutoff = 70;
  const auto before =
      all_draws(*run_fit({.posterior = curve_posterior(draw.fit)}, few_draws()).draws);
  changed.visits.back().value = 1e6;
  changed.visits.push_back({900, 0, true});
  draw.fit.members[3].patient = &changed;
  EXPECT_EQ(all_draws(*run_fit({.posterior = curve_posterior(draw.fit)}, few_draws()).draws),
            before);
}

TEST(Batch, BootstrapCopiesOfAPatientHaveEffectsOfTheirOwn) {
  testing::PriorDraw draw({}, {5, 5, 5}, 3);
  draw.fit.members.push_back({.patient = draw.fit.members[0].patient, .copy = 1});
  const FitResult result = run_fit({.posterior = curve_posterior(draw.fit)}, few_draws());
  std::vector<float> first(40);
  std::vector<float> copy(40);
  result.draws->read(result.draws->layout().column("m0"), 1, first);
  result.draws->read(result.draws->layout().column("m0") + 3, 1, copy);
  EXPECT_TRUE(std::equal(first.begin(), first.end(), copy.begin(), std::not_equal_to()));
}

TEST(Batch, AFitThatNeverConvergesStopsAtItsCapAndSaysSo) {
  const testing::PriorDraw draw({}, {3, 3}, 4);
  SamplerSettings settings = testing::short_run(2, 20);
  settings.retunes = 2;
  const FitResult result =
      run_fit({.posterior = curve_posterior(draw.fit),
               .judge = [](const DrawStore&) { return Verdict{.effort = 1.1}; },
               .first_check = 100},
              settings);
  EXPECT_FALSE(result.verdict.converged);
  EXPECT_EQ(result.retunes, 2);
  EXPECT_EQ(result.draws->draws(), 4 * 50);
}

TEST(Batch, AFailureInOneFitReachesTheCaller) {
  const testing::PriorDraw draw({}, {3, 3}, 5);
  const Batch batch{40,
                    [&](std::size_t index) {
                      if (index == 11) throw std::length_error("planted");
                      return Fit{.posterior = curve_posterior(draw.fit)};
                    },
                    [](std::size_t, const FitResult&) {}};
  EXPECT_THROW(run_batch(batch, few_draws(), Device().cpu_target), std::length_error);
}

}  // namespace
}  // namespace nadir
