// The curve models' densities and gradients, on every back end.
#include <cstring>

#include "host/core/statistics.hpp"
#include "host/engine/batch.hpp"
#include "host/models/choose_target.hpp"
#include "host/models/curve_positions.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/curve_fits.hpp"

namespace nadir {
namespace {

using testing::CurveCase;

NADIR_BACKEND_SUITE(CurveDensities);

std::vector<CurveCase> every_curve_case() {
  std::vector<CurveCase> cases;
  for (const CurveKind curve : {curve_named("biexponential"), curve_named("stein-fojo")}) {
    for (const ErrorScale error :
         {ErrorScale::additive, ErrorScale::combined, ErrorScale::lognormal}) {
      cases.push_back({curve, error, Baseline::pooled, 3});
    }
    cases.push_back({curve, ErrorScale::additive, Baseline::first_value, 0});
  }
  return cases;
}

/// The coordinates of the model, in an order that does not depend on the pack width.
std::vector<int> model_coordinates(const BlockedView& view, int effects, int width) {
  const CurveCoordinates at{effects, view.padded_patients, view.padded_columns};
  std::vector<int> coordinates;
  for (int patient = 0; patient < view.cohort.patients; ++patient) {
    for (int k = 0; k < effects; ++k)
      coordinates.push_back(static_cast<int>(packed_index(patient, k, effects, width)));
  }
  for (int d = 0; d < SharedIndex{effects}.used(view.cohort.error); ++d)
    coordinates.push_back(at.shared() + d);
  for (int r = 0; view.design.columns > 0 && r < regressions(effects); ++r) {
    coordinates.insert(coordinates.end(), {at.log_tau(r), at.log_c2(r)});
    for (int j = 0; j < view.design.columns; ++j)
      coordinates.insert(coordinates.end(), {at.z(r) + j, at.log_lambda(r) + j});
  }
  return coordinates;
}

/// From a fit in double precision to the same fit on another back end.
void copy_tuning(const BlockedView& from, const Backend& from_backend, BlockedView& to,
                 const Backend& backend, int effects) {
  const int fields = TuningFields{effects}.size();
  to.usual_omega = from.usual_omega;
  for (int patient = 0; patient < from.cohort.patients; ++patient) {
    for (int field = 0; field < fields; ++field) {
      const double value = from_backend.on_host(
          from.tuning.as<double>())[packed_index(patient, field, fields, from_backend.width())];
      const std::size_t cell = packed_index(patient, field, fields, backend.width());
      if (backend.precision == Precision::float64) {
        backend.on_host(to.tuning.as<double>())[cell] = value;
      } else {
        backend.on_host(to.tuning.as<float>())[cell] = static_cast<float>(value);
      }
    }
  }
}

/// Chain 0 is the point; chains 1 and 2 step either way from it.
double central_difference(const CurvePositions& points, Target target,
                          const std::vector<int>& coordinates, int moved) {
  constexpr double step = 1e-6;
  for (const int i : coordinates) {
    points.move(1, i, points.position(0, i) + (i == moved ? step : 0));
    points.move(2, i, points.position(0, i) - (i == moved ? step : 0));
  }
  run_tasks(target, points.evaluate());
  return (points.log_density(1) - points.log_density(2)) / (2 * step);
}

// The differences are always taken in double precision, since in single they are mostly rounding.
TEST_P(CurveDensities, GradientsMatchFiniteDifferences) {
  const Backend backend = GetParam();
  const Backend wide{backend.target, Precision::float64};
  for (const CurveCase& kind : every_curve_case()) {
    const testing::PriorDraw draw(kind, {1, 31, 32, 33, 4, 2}, 1);
    const auto effects = static_cast<int>(kind.curve.effects.size());
    BlockedChains tuned(wide, testing::short_run(3, 200), {1, 2}, draw.fit, {});
    testing::warm_up(tuned, wide.target);
    const CurvePositions exact(wide, kind.curve, tuned.view());
    run_tasks(wide.target, exact.take_from_chains());
    const auto exact_at = model_coordinates(tuned.view()[0], effects, wide.width());

    const BlockedChains chains(backend, testing::short_run(1, 0), {}, draw.fit, {});
    copy_tuning(tuned.view()[0], wide, chains.view()[0], backend, effects);
    const CurvePositions tested(backend, kind.curve, chains.view());
    const auto tested_at = model_coordinates(chains.view()[0], effects, backend.width());
    for (std::size_t i = 0; i < exact_at.size(); ++i)
      tested.move(0, tested_at[i], exact.position(0, exact_at[i]));
    run_tasks(backend.target, tested.evaluate());

    const std::vector<double> scales = exact.scales();
    for (std::size_t i = 0; i < exact_at.size(); ++i) {
      const double slope = central_difference(exact, wide.target, exact_at, exact_at[i]);
      ASSERT_NEAR(tested.gradient(0, tested_at[i]), slope,
                  by_precision(1e-2, 1e-6) * (1 / scales[exact_at[i]] + std::abs(slope)))
          << kind.curve.name << ' ' << error_name(kind.error) << ", coordinate " << i;
    }
  }
}

TEST_P(CurveDensities, PassTheCheckThatAGpuMust) {
  EXPECT_TRUE(agrees_with_cpu(GetParam().target, testing::short_run(1, 0)));
}

/// The manual's equations, term by term.
double plain_log_likelihood(const ModelSpec& model, const Patient& patient,
                            std::span<const double> effects, double sigma, double b) {
  double sum = 0;
  for (const Visit& visit : patient.visits) {
    const double f = model.curve.value(effects, visit.time);
    const bool logs = model.error == ErrorScale::lognormal;
    const double sd = std::hypot(sigma, b * f);
    const double z = (logs ? std::log(visit.value / f) : visit.value - f) / sd;
    sum += visit.censored ? std::log(normal_cdf(z))
                          : -z * z / 2 - std::log(sd * (logs ? visit.value : 1) *
                                                  std::sqrt(2 * std::numbers::pi));
  }
  return sum;
}

void expect_plain_log_likelihoods(const CurveFit& fit, const DrawStore& draws) {
  const auto last = [&](const std::string& name, std::size_t element) -> double {
    if (!draws.layout().contains(name)) return 0;
    std::vector<float> values(draws.chains() * draws.draws());
    draws.read(draws.layout().column(name) + element, 1, values);
    return values.back();
  };
  for (std::size_t i = 0; i < fit.members.size(); ++i) {
    std::vector<double> effects;
    for (const std::string& name : fit.model.curve.effect_names()) effects.push_back(last(name, i));
    EXPECT_NEAR(last("log_likelihood", i),
                plain_log_likelihood(fit.model, *fit.members[i].patient, effects, last("sigma", 0),
                                     last("b", 0)),
                2e-3);
  }
}

TEST_P(CurveDensities, RecordedLogLikelihoodsFollowFromTheRecordedEffects) {
  for (const CurveCase& kind : every_curve_case()) {
    testing::PriorDraw draw(kind, {1, 31, 32, 33, 4}, 2);
    draw.fit.log_likelihood = Pointwise::record;
    draw.fit.model.scale = 3;
    for (const Sampler sampler : {Sampler::blocked, Sampler::nuts}) {
      SamplerSettings settings = testing::short_run(1, 40);
      settings.sampler = sampler;
      settings.precision = GetParam().precision;
      settings.draws = 3;
      settings.retunes = 0;
      run_batch({.count = 1,
                 .make = [&](std::size_t) { return Fit{.posterior = curve_posterior(draw.fit)}; },
                 .done =
                     [&](std::size_t, const FitResult& done) {
                       expect_plain_log_likelihoods(draw.fit, *done.draws);
                     }},
                settings, GetParam().target);
    }
  }
}

/// The joint density of one patient at `theta`, with the frame centred on 0 and sigma 1.
double density_at(const Backend& backend, const Visit& visit, const std::array<double, 4>& theta) {
  testing::PriorDraw draw({}, {1}, 3);
  const Patient patient{"1", {visit}};
  draw.fit.members = {{.patient = &patient}};
  const BlockedChains chains(backend, testing::short_run(1, 0), {}, draw.fit, {});
  const std::size_t row =
      backend.width() * (backend.precision == Precision::float32 ? sizeof(float) : sizeof(double));
  std::memset(backend.on_host(chains.view()->tuning.as<char>()) + TuningFields{4}.centre() * row, 0,
              4 * row);
  const CurvePositions points(backend, curve_named("biexponential"), chains.view());
  const std::array<double, 4> first_sds{0.6, 0.6, 0.6, 0.2};
  for (int k = 0; k < 4; ++k) points.move(0, k * backend.width(), theta.at(k) / first_sds.at(k));
  run_tasks(backend.target, points.evaluate());
  return points.log_density(0);
}

TEST_P(CurveDensities, GrowthRateTimesTimeOf800IsNotClamped) {
  EXPECT_FALSE(std::isfinite(density_at(GetParam(), {800, 1}, {0, 0, 0, 0})));
  EXPECT_TRUE(std::isfinite(density_at(GetParam(), {8, 1}, {0, 0, 0, 0})));
}

TEST_P(CurveDensities, ACensoredValueFortySdsUnderTheCurveIsNotFloored) {
  // Here sigma is 1 and f(0) is 41.
  const std::array<double, 4> theta{0, 0, 0, std::log(41.0)};
  const double far = density_at(GetParam(), {0, 1, true}, theta);
  const double level = density_at(GetParam(), {0, 41, true}, theta);
  EXPECT_NEAR(far - level, -804.6084 - std::log(0.5), 2e-3);
}

}  // namespace
}  // namespace nadir
