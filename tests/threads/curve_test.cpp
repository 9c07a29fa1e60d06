// The curve models' kernels on a team of threads, as on a CUDA block.
#include <gtest/gtest.h>

#include "kernels/models/curves/biexponential.hpp"
#include "kernels/reductions/marginal.hpp"
#include "kernels/samplers/blocked/adaptation.hpp"
#include "kernels/samplers/blocked/mode_search.hpp"
#include "kernels/samplers/blocked/sweep.hpp"
#include "kernels/samplers/curve_density.hpp"
#include "tests/support/curve_fits.hpp"
#include "tests/support/own_entries.hpp"

namespace nadir {
namespace {

const Backend threaded_backend{testing::own_target, Precision::float64};
constexpr ErrorFamily with_outliers{ErrorScale::combined, Tails::student, testing::case_limit,
                                    true};

struct ThreadedCohort : testing::PriorDraw {
  explicit ThreadedCohort(const testing::CurveCase& kind)
      : PriorDraw(kind, {1, 2, 3, 4, 5, 6, 7}, 1) {
    fit.model.curve = describe_curve<Biexponential, OneCurve<Biexponential, 4>>(0);
    fit.log_likelihood = Pointwise::record;
  }
};

/// In turn, since ThreadSanitizer cannot see into the library's pool of threads.
bool run_in_turn(const Tasks& tasks) {
  for (const Task& task : tasks) task.entry(task.precision, {&task.call, 1});
  return !tasks.empty();
}

/// A warm-up and a few draws.
std::vector<float> threaded_draws(const Posterior& posterior, const SamplerSettings& settings) {
  const auto chains = posterior.start(threaded_backend, settings, {1, 2});
  while (run_in_turn(chains->warm_up())) {
  }
  const std::size_t count = settings.chains;
  const std::size_t columns = posterior.layout(settings).columns();
  std::vector<float> values(columns * count * 3);
  run_in_turn(chains->sample({values.data(), count, 3, columns}, 1));
  return values;
}

template <class Work>
void expect_threads_agree_on_curves(Work work) {
  testing::own_team_members = 1;
  const auto alone = work();
  testing::own_team_members = 3;
  const auto together = work();
  for (std::size_t i = 0; i < alone.size(); ++i)
    ASSERT_NEAR(together[i], alone[i], 1e-5 * std::abs(alone[i])) << i;
}

// Team size changes the order of sums, and each sweep magnifies that rounding. So the draws that
// fields are adapted to come from many chains and few sweeps.
TEST(ThreadedCurves, RaceNowhereAndDrawWhatOneThreadDraws) {
  const ThreadedCohort cohort({.error = {ErrorScale::combined}, .covariates = 5});
  for (const Sampler sampler : {Sampler::blocked, Sampler::nuts}) {
    SamplerSettings settings = testing::short_run(8, sampler == Sampler::blocked ? 24 : 2);
    settings.sampler = sampler;
    settings.max_depth = 3;
    expect_threads_agree_on_curves(
        [&] { return threaded_draws(*curve_posterior(cohort.fit), settings); });
  }
}

TEST(ThreadedCurves, SearchForModesAndIntegrateAsOneThreadDoes) {
  const ThreadedCohort cohort({.error = with_outliers});
  expect_threads_agree_on_curves([&] {
    BlockedChains chains(threaded_backend, testing::short_run(8, 24), {1, 2}, cohort.fit, {});
    while (run_in_turn(chains.warm_up())) {
    }
    EXPECT_TRUE(chains.view()->plan.mode_jumps);
    return chains.marginal_likelihoods(16).second;
  });
}

TEST(ThreadedCurves, SampleANewPatientAsOneThreadDoes) {
  const ThreadedCohort cohort({.error = with_outliers, .covariates = 1});
  std::vector<Population> saved{{cohort.shared, {0.1, -0.2}}, {cohort.shared, {0, 0.3}}};
  saved[1].shared[0] += 0.2;
  const PackedPopulation packed(saved, threaded_backend.target);
  const auto posterior =
      new_patient_posterior(cohort.fit.model, packed, cohort.fit.members.back(), std::array{0.7});
  expect_threads_agree_on_curves(
      [&] { return threaded_draws(*posterior, testing::short_run(new_patient_chains, 40)); });
}

}  // namespace
}  // namespace nadir
