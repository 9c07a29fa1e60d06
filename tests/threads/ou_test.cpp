// The OU kernels on a team of threads, as on a CUDA block.
#include <gtest/gtest.h>

#include "host/models/ou/ou_posterior.hpp"
#include "kernels/models/ou/density.hpp"
#include "kernels/models/ou/predictive.hpp"
#include "tests/support/ou_cohorts.hpp"
#include "tests/support/thread_team.hpp"

namespace nadir {
namespace {

/// `work(team, out)` on one thread, then on three that share packs of `pack`.
template <int pack, class Work>
void expect_threads_agree_on_ou(std::size_t size, Work work) {
  std::vector<double> alone(size);
  std::vector<double> together(size);
  testing::ThreadTeam<double, pack>::run(1, [&](auto& team) { work(team, alone); });
  testing::ThreadTeam<double, pack>::run(3, [&](auto& team) { work(team, together); });
  for (std::size_t i = 0; i < size; ++i) EXPECT_NEAR(together[i], alone[i], 1e-6) << i;
}

TEST(ThreadedOu, DensityAndDrawsRaceNowhere) {
  for (const OuKind kind : {OuKind::direct, OuKind::latent}) {
    const OuModel model = testing::default_ou_model(kind);
    const PackedOu packed({Target::avx2, Precision::float64}, model,
                          testing::ragged_ou_cohort(model, {2, 9, 3, 3, 5, 4, 2}, 2));
    const std::vector<double> position{0.1, -0.2, 0.3, 0.5, 6, 0.4, 2};
    std::vector<double> scratch(packed.view().scratch());
    std::vector<float> draw(14);
    expect_threads_agree_on_ou<4>(22, [&](auto& team, std::vector<double>& out) {
      const OuDensity<std::decay_t<decltype(team)>> density(packed.view(), 0, scratch.data());
      const double value = density.log_density(team, position.data(), out.data());
      team.sync();
      density.record(team, position.data(), {}, draw.data());
      team.sync();
      if (!team.leader()) return;
      out[7] = value;
      std::copy(draw.begin(), draw.end(), out.begin() + 8);
    });
  }
}

TEST(ThreadedOu, PredictionsRaceNowhere) {
  constexpr int draws = 7;
  const std::array first_visit{0, 3};
  const std::array years{0.0, 0.1, 1.0};
  const std::array values{1.0, 0.5, 0.7};
  std::array<OuPrediction, 3> predictions;
  std::vector<double> arrays(std::size_t{draws} * OuPredictive::fields);
  Random random(1, {});
  for (double& number : arrays) number = random.uniform();
  const OuPredictive::View view{OuKind::latent,
                                draws,
                                draws,
                                1e-8,
                                0.025,
                                1.96,
                                {arrays.data()},
                                first_visit.data(),
                                years.data(),
                                values.data(),
                                predictions.data()};
  expect_threads_agree_on_ou<1>(3, [&](auto& team, std::vector<double>& out) {
    OuPredictive::run(team, view, 0);
    if (team.leader())
      out = {predictions[2].lower, predictions[2].mean, predictions[2].log_likelihood};
  });
}

}  // namespace
}  // namespace nadir
