// The curve models' kernels on a team of threads, as on a CUDA block.
#include <gtest/gtest.h>

#include "host/models/curve_posterior.hpp"
#include "kernels/models/curves/biexponential.hpp"
#include "kernels/samplers/blocked/adaptation.hpp"
#include "kernels/samplers/blocked/sweep.hpp"
#include "kernels/samplers/curve_density.hpp"
#include "tests/support/curve_fits.hpp"
#include "tests/support/thread_team.hpp"

namespace nadir {
namespace {

/// Runs the task here if it is Kernel's.
template <class Kernel>
bool run_on_threads(const Backend& backend, const Task& task, int members) {
  if (task.entry != backend.tasks<Kernel>(nullptr, 1)[0].entry) return false;
  const auto body = [&](auto& team) {
    Kernel::run(team, *static_cast<const typename Kernel::View*>(task.call.view), task.call.index);
  };
  testing::ThreadTeam<double, pack_width(std::min({NADIR_BUILT_TARGETS}), Precision::float64)>::run(
      members, body);
  return true;
}

/// A warm-up and a few draws, with every move in use.
std::vector<float> threaded_curve_draws(Sampler sampler, int members) {
  const Backend backend{std::min({NADIR_BUILT_TARGETS}), Precision::float64};
  testing::PriorDraw draw({.error = ErrorScale::combined, .covariates = 5}, {1, 2, 3, 4, 5, 6, 7},
                          1);
  draw.fit.log_likelihood = Pointwise::record;
  // Team size changes the order of sums, and each sweep magnifies that rounding. So the lessons
  // that fields need come from many chains and few sweeps.
  constexpr int count = 8;
  SamplerSettings settings = testing::short_run(count, sampler == Sampler::blocked ? 24 : 2);
  settings.sampler = sampler;
  settings.max_depth = 3;
  const auto posterior = curve_posterior(draw.fit);
  const auto chains = posterior->start(backend, settings, {1, 2});
  const auto run = [&](const Tasks& tasks) {
    for (const Task& task : tasks) {
      EXPECT_TRUE(run_on_threads<BlockedSweeps<Biexponential>>(backend, task, members) ||
                  run_on_threads<BlockedLearning<Biexponential>>(backend, task, members) ||
                  run_on_threads<CurveHandover<Biexponential>>(backend, task, members) ||
                  run_on_threads<CurveNuts<Biexponential>>(backend, task, members));
    }
    return !tasks.empty();
  };
  while (run(chains->warm_up())) {
  }
  const std::size_t columns = posterior->layout(settings).columns();
  std::vector<float> values(columns * count * 3);
  run(chains->sample({values.data(), count, 3, columns}, 1));
  return values;
}

TEST(ThreadedCurves, RaceNowhereAndDrawWhatOneThreadDraws) {
  for (const Sampler sampler : {Sampler::blocked, Sampler::nuts}) {
    const auto alone = threaded_curve_draws(sampler, 1);
    const auto together = threaded_curve_draws(sampler, 3);
    for (std::size_t i = 0; i < alone.size(); ++i)
      ASSERT_NEAR(together[i], alone[i], 1e-5 * std::abs(alone[i])) << i;
  }
}

}  // namespace
}  // namespace nadir
