// The curve models' densities and gradients, on every back end.
#include "host/core/statistics.hpp"
#include "host/diagnostics/draws.hpp"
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
  for (const std::string& curve : curve_names()) {
    for (ErrorFamily error : testing::every_error_family()) {
      const bool normal = error.tails == Tails::normal;
      if (normal == error.false_zeros) error.zero_limit = testing::case_limit;
      cases.push_back({curve, error, Baseline::pooled, normal && !error.false_zeros ? 3 : 0});
    }
    cases.push_back({curve, {}, Baseline::first_value, 0});
  }
  return cases;
}

/// The coordinates of the model, in an order that does not depend on the pack width.
std::vector<int> model_coordinates(const BlockedView& view, int effects, int width) {
  const CurveCoordinates at{effects, view.design.regressions, view.padded_patients,
                            view.padded_columns};
  std::vector<int> coordinates;
  for (int patient = 0; patient < view.cohort.patients; ++patient) {
    for (int k = 0; k < effects; ++k)
      coordinates.push_back(static_cast<int>(packed_index(patient, k, effects, width)));
  }
  for (int d = 0; d < SharedIndex{effects}.used(view.cohort.error); ++d)
    coordinates.push_back(at.shared() + d);
  for (int r = 0; r < view.design.regressions; ++r) {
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
  const std::vector<double> source =
      testing::download(from_backend, from.tuning, std::size_t(fields) * from.padded_patients);
  std::vector<double> copy =
      testing::download(backend, to.tuning, std::size_t(fields) * to.padded_patients);
  for (int patient = 0; patient < from.cohort.patients; ++patient) {
    for (int field = 0; field < fields; ++field) {
      copy[packed_index(patient, field, fields, backend.width())] =
          source[packed_index(patient, field, fields, from_backend.width())];
    }
  }
  testing::upload(backend, to.tuning, copy);
}

/// Chain 0 is the point; chains 1 and 2 step either way from it.
double central_difference(const CurvePositions& points, Target target,
                          const std::vector<int>& coordinates, int moved) {
  constexpr double step = 1e-5;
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
    const CurveSpec& curve = draw.fit.model.curve;
    const int effects = curve.size();
    BlockedChains tuned(wide, testing::short_run(3, 200), {1, 2}, draw.fit, {});
    testing::warm_up(tuned, wide.target);
    const CurvePositions exact(wide, curve, tuned.view());
    run_tasks(wide.target, exact.take_from_chains());
    const auto exact_at = model_coordinates(tuned.view()[0], effects, wide.width());

    const BlockedChains chains(backend, testing::short_run(1, 0), {}, draw.fit, {});
    copy_tuning(tuned.view()[0], wide, chains.view()[0], backend, effects);
    const CurvePositions tested(backend, curve, chains.view());
    const auto tested_at = model_coordinates(chains.view()[0], effects, backend.width());
    for (std::size_t i = 0; i < exact_at.size(); ++i)
      tested.move(0, tested_at[i], exact.position(0, exact_at[i]));
    run_tasks(backend.target, tested.evaluate());

    const std::vector<double> scales = exact.scales();
    for (std::size_t i = 0; i < exact_at.size(); ++i) {
      const double slope = central_difference(exact, wide.target, exact_at, exact_at[i]);
      ASSERT_NEAR(tested.gradient(0, tested_at[i]), slope,
                  by_precision(1e-2, 1e-6) * (1 / scales[exact_at[i]] + std::abs(slope)))
          << kind << ", coordinate " << i;
    }
  }
}

TEST_P(CurveDensities, PassTheCheckThatAGpuMust) {
  EXPECT_TRUE(agrees_with_cpu(GetParam().target, testing::short_run(1, 0)));
}

void expect_plain_log_likelihoods(const CurveFit& fit, const DrawStore& draws) {
  const auto last = [&](const std::string& name, std::size_t element) -> double {
    if (!draws.layout().contains(name)) return 0;
    return pooled_draws(draws, draws.layout().column(name) + element).back();
  };
  const testing::PlainError error{fit.model.error.family, last("sigma", 0), last("b", 0),
                                  last("false_zeros", 0)};
  for (std::size_t i = 0; i < fit.members.size(); ++i) {
    std::vector<double> effects;
    for (const std::string& name : fit.model.curve.effect_names()) effects.push_back(last(name, i));
    EXPECT_NEAR(last("log_likelihood", i),
                error.log_likelihood(fit.model.curve.name, effects, *fit.members[i].patient), 2e-3)
        << fit.model.curve.name << ", " << describe_error(error.family, "");
  }
}

TEST_P(CurveDensities, RecordedLogLikelihoodsFollowFromTheRecordedEffects) {
  for (const CurveCase& kind : every_curve_case()) {
    testing::PriorDraw draw(kind, {1, 31, 32, 33, 4}, 2);
    draw.fit.log_likelihood = Pointwise::record;
    draw.fit.model.population.scale = 3;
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

/// The log of the mean likelihood over draws from the population, and its standard error.
std::pair<double, double> plain_marginal(const ModelSpec& model, const SharedVector& shared,
                                         const Patient& patient) {
  const SharedIndex index = model.index();
  const auto error = testing::PlainError::read(model.error.family, &shared.at(index.noise(0)));
  Random random(5, {});
  std::vector<double> likelihoods(20'000);
  for (double& likelihood : likelihoods) {
    Effects effects{};
    for (int k = 0; k < index.effects; ++k) {
      const double centre =
          model.anchored(k) ? std::log(patient.visits[0].value) : shared.at(index.alpha(k));
      effects.at(k) = model.curve.natural(
          k, centre + std::exp(shared.at(index.log_omega(k))) * random.normal());
    }
    likelihood = std::exp(error.log_likelihood(model.curve.name, effects, patient));
  }
  return {std::log(mean(likelihoods)),
          standard_deviation(likelihoods) / mean(likelihoods) / std::sqrt(likelihoods.size())};
}

TEST_P(CurveDensities, MarginalLikelihoodsMatchPlainMonteCarlo) {
  using enum ErrorScale;
  for (const CurveCase& kind :
       {CurveCase{}, CurveCase{"stein-fojo", {lognormal, Tails::student}},
        CurveCase{"claret", {combined, Tails::normal, testing::case_limit, true}},
        CurveCase{.baseline = Baseline::first_value}}) {
    testing::PriorDraw draw(kind, {3, 1, 4, 2}, 6);
    ModelSpec& model = draw.fit.model;
    model.population.scale = 3;
    // Noise so wide that draws from the population find each history.
    model.error.sigma = {Prior::Family::normal, std::log(0.25), 0.05};
    BlockedChains chains(GetParam(), testing::short_run(2, 100), {3, 4}, draw.fit, {});
    testing::warm_up(chains, GetParam().target);
    const auto [population, found] = chains.marginal_likelihoods(20'000);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto [expected, error] =
          plain_marginal(model, population.shared, *draw.fit.members[i].patient);
      EXPECT_LT(error, 0.025) << kind;
      // The kernel's draws are as many, and no worse placed.
      EXPECT_NEAR(found[i], expected, 4.5 * std::hypot(error, error, 0.003))
          << kind << ", patient " << i;
    }
  }
}

/// The joint density of one patient at `theta`, with the frame centred on 0 and sigma 1.
double density_at(const Backend& backend, const Visit& visit, const std::array<double, 4>& theta) {
  testing::PriorDraw draw({}, {1}, 3);
  const Patient patient{"1", {visit}};
  draw.fit.members = {{.patient = &patient}};
  const BlockedChains chains(backend, testing::short_run(1, 0), {}, draw.fit, {});
  const Reals tuning = chains.view()->tuning;
  const std::size_t width = backend.width();
  auto fields = testing::download(backend, tuning, TuningFields{4}.size() * width);
  std::fill_n(&fields[TuningFields{4}.centre() * width], 4 * width, 0);
  testing::upload(backend, tuning, fields);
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
