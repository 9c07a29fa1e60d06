// A curve that the product has never seen, with the most effects allowed, under the blocked
// sampler.
#include <gtest/gtest.h>

#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/engine/batch.hpp"
#include "host/models/simulate.hpp"
#include "host/options/common_options.hpp"
#include "kernels/samplers/blocked/adaptation.hpp"
#include "kernels/samplers/blocked/mode_search.hpp"
#include "kernels/samplers/blocked/sweep.hpp"
#include "tests/support/curve_fits.hpp"
#include "tests/support/own_entries.hpp"

namespace nadir {
namespace {

/// A biexponential with a flare or a dip around each of four days.
struct Flares {
  static constexpr const char* name = "flares";
  static constexpr const char* formula = "";
  static constexpr std::array effects{
      Effect{"decay", "", Transform::log_of_negative, -0.015, Rate::decay},
      Effect{"growth", "", Transform::log, 0.005, Rate::growth},
      Effect{"share", "", Transform::logit, 0.1},
      Effect{"day_90", "", Transform::identity, 0},
      Effect{"day_180", "", Transform::identity, 0},
      Effect{"day_270", "", Transform::identity, 0},
      Effect{"day_360", "", Transform::identity, 0},
      m0_effect};

  template <class T>
  NADIR_INLINE static T value(const std::array<T, 8>& effect, const T& t) {
    const auto& [decay, growth, share, first, second, third, fourth, m0] = effect;
    const auto near = [&](double day) { return exp(-0.003 * (t - day) * (t - day)); };
    return m0 * (share * exp(growth * t) + (1 - share) * exp(decay * t)) *
           exp(first * near(90) + second * near(180) + third * near(270) + fourth * near(360));
  }
};

constexpr Effects true_alpha{-3.5, -5.5, -2, 0.5, -0.5, 0.3, 0, 1};
constexpr Effects true_omega{0.3, 0.25, 0.5, 0.4, 0.3, 0.5, 0.35, 0.4};
constexpr double true_sigma = 0.04;
constexpr std::size_t cohort_size = 20;

/// The covariate may act on all seven effects before m0, and does on the last of them.
Simulation flares_simulation(const ModelSpec& model) {
  Simulation simulation{model, {.beta = {0, 0, 0, 0, 0, 0, 0.8}}, {.visits = 30, .spacing = 15}};
  for (int k = 0; k < 8; ++k) {
    simulation.population.shared.at(model.index().alpha(k)) = true_alpha.at(k);
    simulation.population.shared.at(model.index().log_omega(k)) = std::log(true_omega.at(k));
  }
  simulation.population.shared.at(model.index().noise(0)) = std::log(true_sigma);
  return simulation;
}

TEST(ANewCurve, WithEightEffectsIsFittedAndRecoversItsTruth) {
  ModelOptions options =
      read_model_options(Settings(), describe_curve<Flares, OneCurve<Flares, 8>>(0));
  options.scale = 2;
  const ModelSpec model = model_spec(options, {ErrorScale::lognormal, Tails::student}, {});
  Design design{{"x"}};
  for (std::size_t i = 0; i < cohort_size; ++i) design.values.push_back(i % 2 == 0 ? -1 : 1);
  const auto [cohort, effects] =
      simulate_cohort(flares_simulation(model), cohort_size, design, {1, 2});

  CurveFit fit = whole_cohort_fit(cohort, model);
  fit.design = design;
  SamplerSettings settings = testing::short_run(2, 200);
  settings.precision = Precision::float64;
  settings.draws = 200;
  settings.retunes = 0;
  const auto draws =
      run_fit({.posterior = curve_posterior(fit)}, settings, testing::own_target).draws;

  const auto summary = [&](const std::string& name, std::size_t element) {
    return summarise(*draws, std::vector{draws->layout().column(name) + element}).front();
  };
  const auto expect_truth = [&](const Summary& found, double truth, double largest_sd) {
    EXPECT_NEAR(found.mean, truth, 4 * found.sd) << found.variable;
    EXPECT_LT(found.sd, largest_sd) << found.variable;
    EXPECT_LT(found.r_hat, 1.05) << found.variable;
  };
  expect_truth(summary("sigma", 0), true_sigma, 0.004);
  expect_truth(summary("beta_day_360", 0), 0.8, 0.2);
  std::vector<double> errors;
  for (int k = 0; k < 8; ++k) {
    expect_truth(summary("alpha", k), true_alpha.at(k), 0.2);
    expect_truth(summary("omega", k), true_omega.at(k), 0.2);
    for (std::size_t i = 0; i < cohort_size; ++i) {
      const Summary own = summary(Flares::effects.at(k).name, i);
      errors.push_back((own.mean - effects[i].at(k)) / own.sd);
    }
  }
  EXPECT_NEAR(mean(errors), 0, 0.3);
  EXPECT_NEAR(standard_deviation(errors), 1, 0.25);
}

}  // namespace
}  // namespace nadir
