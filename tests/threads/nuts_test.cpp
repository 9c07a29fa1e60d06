// The NUTS kernel on a team of threads, as on a CUDA block.
#include <gtest/gtest.h>

#include "kernels/teams/cpu/team.hpp"
#include "tests/support/thread_team.hpp"
#include "tests/support/toy_density.hpp"

namespace nadir {
namespace {

TEST(ThreadedNuts, RacesNowhereAndDrawsWhatOneThreadDraws) {
  const testing::Toy toy{{0, 1, 2, 3, 4}, {1, 2, 0.5, 1, 1}, 0.3};
  testing::ToyRun alone{.chains = 2, .warmup = 20, .draws = 10, .thin = 2};
  testing::ToyRun together = alone;
  alone.fit(toy, [](const NutsView& view, int chain) {
    CpuTeam<double> team;
    Nuts<testing::ToyDensity>::run(team, view, chain);
  });
  together.fit(toy, [](const NutsView& view, int chain) {
    testing::ThreadTeam<double>::run(
        3, [&](auto& team) { Nuts<testing::ToyDensity>::run(team, view, chain); });
  });
  for (std::size_t i = 0; i < alone.values.size(); ++i) {
    ASSERT_NEAR(together.values[i], alone.values[i], 1e-4) << i;
  }
}

}  // namespace
}  // namespace nadir
