#include <cmath>

#include "host/core/random.hpp"
#include "host/diagnostics/memory_draws.hpp"
#include "host/models/forecast/forecaster.hpp"
#include "tests/relapse/histories.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/plain_model.hpp"

namespace nadir::testing {
namespace {

/// Natural effects; of the biexponential, rho_s, rho_r, pi_r and m0.
using CurveDraw = std::array<double, 4>;

struct ForecastCase {
  ForecastSettings settings{
      .rule = preset("imwg", "g/dL"), .cycle = 28, .horizon = 168, .steps = 168};
  ErrorFamily error;
  Monitoring monitoring{{10, 25, 28, 28, 31, 60}};
  std::vector<Visit> visits = monthly({2, 1, 0.6, 0.5});
  double landmark = 100;
  std::string curve = "biexponential";
  std::vector<CurveDraw> curves{{-0.03, 0.004, 0.15, 2}, {-0.03, 0.001, 0.3, 2}};

  PlainError noise() const { return {error, 0.15, 0.2, 0.1}; }
};

/// Not a multiple of any lane count.
constexpr std::size_t forecast_draws = 10'002;

Risk kernel_risk(const Backend& backend, const ForecastCase& given,
                 std::size_t window = forecast_draws) {
  const ModelSpec model{curve_named(given.curve), {given.error}};
  Forecaster forecaster(given.settings, model, given.monitoring,
                        {{"A", given.landmark, standing_at(given.settings.rule, given.visits)}});
  DrawLayout layout;
  for (const std::string& effect : model.curve.effect_names()) layout.variables.push_back({effect});
  std::vector<double> noise;
  const auto add_noise = [&](bool present, const char* name, double value) {
    if (!present) return;
    layout.variables.push_back({name});
    noise.push_back(value);
  };
  add_noise(given.error.has_sigma(), "sigma", given.noise().sigma);
  add_noise(given.error.has_b(), "b", given.noise().b);
  add_noise(given.error.false_zeros, "false_zeros", given.noise().false_zeros);
  for (const Variable& variable : forecaster.variables()) layout.variables.push_back(variable);
  MemoryDraws store;
  store.start(layout, 2);
  const Buffer<float> values = backend.buffer<float>(2 * window * layout.columns());
  for (std::size_t first = 0; first < forecast_draws; first += window) {
    for (std::size_t row = 0; row < 2 * window; ++row) {
      const CurveDraw& curve = given.curves[(first + row % window) % given.curves.size()];
      std::ranges::copy(
          noise, std::copy_n(curve.begin(), model.curve.size(), &values[row * layout.columns()]));
    }
    DrawWindow draws{values.output(), 2, window, layout.columns()};
    run_tasks(backend.target, forecaster.tasks(backend, layout, draws, first, {7, 8}));
    draws.values = values.read(values.size());
    store.append(draws);
  }
  return forecaster.risk(store, 0);
}

/// Extends the patient's own record, and labels it as an observed one would be.
double plain_risk(const ForecastCase& given, double days) {
  constexpr int paths = 20'000;
  const std::vector<double>& gaps = given.monitoring.gaps;
  Random random(6, {});
  int progressed = 0;
  for (int path = 0; path < paths; ++path) {
    std::vector<Visit> visits = given.visits;
    while (visits.back().time < given.landmark + days + 100) {
      const double day = visits.back().time + gaps[random.index(gaps.size())];
      if (day <= given.landmark) continue;
      const double f = plain_curve(given.curve, given.curves[path % given.curves.size()], day);
      const double value = given.noise().draw(f, random);
      const double limit = given.monitoring.detection_limit;
      visits.push_back({day, std::max(value, limit), value <= limit});
    }
    const auto progression = standing_at(given.settings.rule, visits).progression;
    progressed += progression && progression->day <= given.landmark + days ? 1 : 0;
  }
  return static_cast<double>(progressed) / paths;
}

void expect_plain_risk(const Backend& backend, const ForecastCase& given) {
  const Risk risk = kernel_risk(backend, given);
  for (const int days : {28, 168}) {
    const double expected = plain_risk(given, days);
    const double error = std::sqrt(std::max(expected * (1 - expected), 1e-3) / 10'000);
    EXPECT_NEAR(risk.by_step[days - 1], expected, 4 * error) << days << " days";
  }
  EXPECT_GT(risk.at_horizon(), 0.03);
  EXPECT_LT(risk.at_horizon(), 0.97);
}

NADIR_BACKEND_SUITE(ForecastKernelTest);

TEST_P(ForecastKernelTest, AgreesWithAPlainSimulationUnderEveryErrorScale) {
  for (const auto error : {ErrorScale::additive, ErrorScale::combined, ErrorScale::lognormal}) {
    ForecastCase given{.error = {error}};
    given.curves[0][1] = 0.005;
    expect_plain_risk(GetParam(), given);
  }
}

TEST_P(ForecastKernelTest, AgreesWithAPlainSimulationOfOtherCurvesWithOutliers) {
  expect_plain_risk(GetParam(), {.error = {ErrorScale::proportional, Tails::student},
                                 .curve = "claret",
                                 .curves = {{0.004, 0.04, 0.02, 2}, {0.006, 0.04, 0.02, 2}}});
  expect_plain_risk(GetParam(), {.error = {ErrorScale::combined, Tails::student, 0, true},
                                 .curve = "stein-fojo",
                                 .curves = {{-0.03, 0.001, 2}, {-0.03, 0.002, 2}}});
}

TEST_P(ForecastKernelTest, CarriesOnFromAHighValueThatAwaitsConfirmation) {
  expect_plain_risk(GetParam(), {.visits = monthly({2, 1, 0.25, 0.8})});
}

TEST_P(ForecastKernelTest, WaitsBeyondTheWindowToConfirmUnderFirstDating) {
  ForecastCase given;
  given.settings.rule.dating = ProgressionRule::Dating::first;
  expect_plain_risk(GetParam(), given);
}

TEST_P(ForecastKernelTest, CensorsSimulatedValuesAtTheDetectionLimit) {
  ForecastCase given;
  given.monitoring.detection_limit = 0.45;
  expect_plain_risk(GetParam(), given);
}

TEST_P(ForecastKernelTest, CarriesOnFromALowValueThatAwaitsConfirmationAsTheNadir) {
  ForecastCase given{.visits = monthly({2, 1.5, 1.4, 0.3})};
  given.settings.rule = rule_named("imwg", "g/dL");
  given.monitoring.detection_limit = 0.4;
  given.curves[0][1] = 0.006;
  expect_plain_risk(GetParam(), given);
}

TEST_P(ForecastKernelTest, AllowsForAFlareAndWaitsThreeWeeksToConfirmPsa) {
  ForecastCase given{.monitoring = {{7, 10, 14, 28}},
                     .visits = monthly({2, 0.5, 3}),
                     .landmark = 60,
                     .curves = {{-0.03, 0.003, 0.9, 2.4}, {-0.03, 0.001, 0.3, 2}}};
  given.settings.rule = rule_named("psa", "ng/mL");
  expect_plain_risk(GetParam(), given);
  given.visits.push_back({90, 3});
  given.landmark = 90;
  expect_plain_risk(GetParam(), given);
}

TEST_P(ForecastKernelTest, CountsALesionThatReturns) {
  ForecastCase given{.visits = monthly({2, 1, 0.2, 0}), .curves = {{-0.1, 0.0001, 0.001, 2}}};
  given.settings.rule = rule_named("recist", "mm");
  given.monitoring.gaps = {25, 90, 120};
  expect_plain_risk(GetParam(), given);
}

TEST_P(ForecastKernelTest, DoesNotDependOnHowDrawsAreCutIntoWindows) {
  EXPECT_EQ(kernel_risk(GetParam(), {}).by_step, kernel_risk(GetParam(), {}, 6).by_step);
}

TEST_P(ForecastKernelTest, TakesACurveThatOverflowsAsProgression) {
  EXPECT_EQ(
      kernel_risk(GetParam(), {.error = {ErrorScale::combined}, .curves = {{-0.03, 8, 0.1, 2}}})
          .at_horizon(),
      1);
}

TEST_P(ForecastKernelTest, FindsThePublishedShareWhereItPeaksWithinTheWindow) {
  // Two curves fall through the threshold of 1 and one rises through it; all are above on day 150.
  ForecastCase given{
      .curves = {{-0.004, 1e-6, 1e-6, 2}, {-0.1, 0.01, 0.125, 2}, {-0.004, 1e-6, 1e-6, 2.1}}};
  given.settings.method = ForecastMethod::frozen_threshold;
  const Risk risk = kernel_risk(GetParam(), given);
  double largest = 0;
  for (int step = 1; step <= 168; ++step) {
    double above = 0;
    for (const CurveDraw& curve : given.curves)
      above += plain_curve(given.curve, curve, 100 + step) >= 1 ? 1 : 0;
    largest = std::max(largest, above / 3);
    ASSERT_NEAR(risk.by_step[step - 1], largest, 1e-12) << step;
  }
  EXPECT_LT(risk.by_step.front(), risk.at_horizon());
}

}  // namespace
}  // namespace nadir::testing
