#include <cmath>

#include "host/analysis/forecast/prediction.hpp"
#include "host/core/random.hpp"
#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/options/common_options.hpp"
#include "tests/relapse/histories.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/plain_model.hpp"

namespace nadir::testing {
namespace {

using FourEffects = std::array<double, 4>;
constexpr SharedIndex four_effects{4};

/// `beta` is of one covariate, on rho_r and pi_r.
Population population_of(const FourEffects& alpha, const FourEffects& omega,
                         const PlainError& error, std::vector<double> beta = {}) {
  Population population{.beta = std::move(beta)};
  for (int k = 0; k < 4; ++k) {
    population.shared.at(four_effects.alpha(k)) = alpha.at(k);
    population.shared.at(four_effects.log_omega(k)) = std::log(omega.at(k));
  }
  error.write(&population.shared.at(four_effects.noise(0)));
  return population;
}

SavedModel saved_biexponential(const ErrorFamily& error, std::vector<Population> draws) {
  return {.spec = {curve_named("biexponential"), {error}, {.regressed = {1, 2}}},
          .population = std::move(draws),
          .monitoring = {{28}}};
}

/// Two draws of the population so unlike that a patient's data must reweight them.
SavedModel two_populations(const ErrorFamily& error) {
  return saved_biexponential(error, {population_of({-3.5, -6, -3, 0.8}, {0.6, 0.7, 1.5, 0.4},
                                                   {error, 0.25, 0.1, 0.05}, {0.5, -1}),
                                     population_of({-4, -5.5, -2, 0.6}, {0.5, 0.9, 1, 0.3},
                                                   {error, 0.4, 0.2, 0.2}, {0.2, 0})});
}

FourEffects natural_effects(const FourEffects& theta) {
  return {-std::exp(theta[0]), std::exp(theta[1]), 1 / (1 + std::exp(-theta[2])),
          std::exp(theta[3])};
}

double plain_likelihood(const PlainError& error, const FourEffects& theta, const Patient& patient) {
  const double likelihood =
      std::exp(error.log_likelihood("biexponential", natural_effects(theta), patient));
  return std::isfinite(likelihood) ? likelihood : 0;
}

/// The weighted mean, and its standard error.
std::pair<double, double> weighted_mean(const std::vector<double>& weights,
                                        const std::vector<double>& values) {
  const double total = mean(weights) * static_cast<double>(weights.size());
  double centre = 0;
  double squares = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) centre += weights[i] / total * values[i];
  for (std::size_t i = 0; i < weights.size(); ++i)
    squares += std::pow(weights[i] / total * (values[i] - centre), 2);
  return {centre, std::sqrt(squares)};
}

/// The means of the natural effects and of sigma, by weighting draws from the prior.
std::vector<std::pair<double, double>> weighted_means_and_errors(const SavedModel& model,
                                                                 const Patient& patient, double x) {
  Random random(9, {});
  std::vector<double> weights;
  std::array<std::vector<double>, 5> values;
  for (std::size_t i = 0; i < 100'000; ++i) {
    const auto& [shared, beta] = model.population[i % 2];
    const auto error = PlainError::read(model.spec.error.family, &shared.at(four_effects.noise(0)));
    FourEffects theta{0, x * beta[0], x * beta[1], 0};
    for (int k = 0; k < 4; ++k) {
      theta.at(k) += shared.at(four_effects.alpha(k)) +
                     std::exp(shared.at(four_effects.log_omega(k))) * random.normal();
    }
    weights.push_back(plain_likelihood(error, theta, patient));
    for (int k = 0; const double effect : natural_effects(theta)) values.at(k++).push_back(effect);
    values[4].push_back(error.sigma);
  }
  std::vector<std::pair<double, double>> results;
  for (const std::vector<double>& each : values) results.push_back(weighted_mean(weights, each));
  return results;
}

void predict_one(const Backend& backend, const SavedModel& model, const NewPatient& patient,
                 const Design& design, const std::function<void(const DrawStore&)>& read) {
  SamplerSettings sampler = read_sampler_settings(Settings());
  sampler.precision = backend.precision;
  sampler.draws = 1000;
  const ForecastSettings forecast{
      .rule = preset("imwg", "g/dL"), .cycle = 28, .horizon = 168, .steps = 168};
  Predictor(model, forecast, sampler, 0.02, backend.target)
      .run(std::array{patient}, design, {},
           [&](std::size_t, const FitResult& fit, const Risk&) { read(*fit.draws); });
}

NADIR_BACKEND_SUITE(NewPatientTest);

TEST_P(NewPatientTest, AgreesWithImportanceSamplingAndReweightsThePopulation) {
  Patient patient{"A", {{0, 2.4}, {30, 1.1}, {90, 0.3, true}, {200, 0.5}, {260, 0.7}}};
  using enum ErrorScale;
  for (const ErrorFamily& error :
       {ErrorFamily{additive}, {combined}, {lognormal}, {combined, Tails::student, 0, true}}) {
    const SavedModel model = two_populations(error);
    const auto expected = weighted_means_and_errors(model, patient, 0.7);
    const Patient with_future = [&] {
      Patient longer = patient;
      longer.visits.push_back({261, 50});
      return longer;
    }();
    std::vector<Summary> found;
    predict_one(
        GetParam(), model, {&with_future, 260}, {{"x"}, {0.7}}, [&](const DrawStore& draws) {
          found = summarise(draws, columns_of(draws.layout(), {"rho_s", "rho_r", "pi_r", "m0"}));
          found.push_back(summarise(draws, columns_of(draws.layout(), {"sigma"})).front());
        });
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t k = 0; k < found.size(); ++k) {
      EXPECT_NEAR(found[k].mean, expected[k].first,
                  4.5 * std::hypot(found[k].mcse_mean, expected[k].second))
          << found[k].variable << ", " << describe_error(error, "");
    }
    EXPECT_GT(std::abs(found[4].mean - 0.325), 10 * found[4].mcse_mean)
        << "sigma was not reweighted";
  }
}

/// After a full response, the last value is an outlier or the start of a fast relapse.
struct RivalExplanations {
  static constexpr FourEffects alpha{-3.5, -5.3, -5, 1.4};
  static constexpr FourEffects omega{0.1, 0.5, 1.5, 0.05};
  static constexpr PlainError error{{ErrorScale::additive, Tails::student}, 0.05};
  const Patient patient{
      "A", {{0, 4.05}, {28, 1.7}, {56, 0.78}, {84, 0.3}, {140, 0.08}, {196, 0.06}, {280, 1.2}}};

  bool relapses(const FourEffects& natural) const {
    return plain_curve("biexponential", natural, 280) > 0.6;
  }

  /// The population rarely gives a curve through the last value. So growth is drawn faster and
  /// more widely, and every other pi_r is drawn about the one that meets that value.
  std::pair<double, double> chance_of_relapse() const {
    const auto density = [](double x, double centre, double sd) {
      return std::exp(-std::pow((x - centre) / sd, 2) / 2) / sd;
    };
    Random random(4, {});
    std::vector<double> weights;
    std::vector<double> relapsed;
    for (int i = 0; i < 200'000; ++i) {
      FourEffects theta{};
      for (int k = 0; k < 4; ++k) theta.at(k) = alpha.at(k) + omega.at(k) * random.normal();
      theta[1] = -4.5 + 0.7 * random.normal();
      const double meeting = std::log(1.2) - theta[3] - 280 * std::exp(theta[1]);
      if (i % 2 == 0) theta[2] = meeting + 0.2 * random.normal();
      const double prior = density(theta[2], alpha[2], omega[2]);
      weights.push_back(plain_likelihood(error, theta, patient) * prior /
                        (prior + density(theta[2], meeting, 0.2)) *
                        density(theta[1], alpha[1], omega[1]) / density(theta[1], -4.5, 0.7));
      relapsed.push_back(relapses(natural_effects(theta)) ? 1 : 0);
    }
    return weighted_mean(weights, relapsed);
  }
};

TEST_P(NewPatientTest, WeighsAnOutlierAgainstARelapseAsImportanceSamplingDoes) {
  const RivalExplanations rivals;
  static const std::pair<double, double> expected = rivals.chance_of_relapse();
  ASSERT_NEAR(expected.first, 0.5, 0.35) << "the explanations are not rivals";

  std::vector<double> by_chain;
  const SavedModel model = saved_biexponential(
      rivals.error.family, {population_of(rivals.alpha, rivals.omega, rivals.error)});
  predict_one(GetParam(), model, {&rivals.patient, 280}, {}, [&](const DrawStore& draws) {
    std::array<std::vector<float>, 4> effects;
    for (std::size_t k = 0; k < 4; ++k)
      effects.at(k) = pooled_draws(draws, draws.layout().column("rho_s") + k);
    by_chain.assign(draws.chains(), 0);
    for (std::size_t i = 0; i < effects[0].size(); ++i) {
      if (rivals.relapses({effects[0][i], effects[1][i], effects[2][i], effects[3][i]}))
        by_chain[i / draws.draws()] += 1.0 / static_cast<double>(draws.draws());
    }
  });
  const double error = standard_deviation(by_chain) / std::sqrt(by_chain.size());
  EXPECT_LT(error, 0.015) << "chains seldom cross between the explanations";
  EXPECT_NEAR(mean(by_chain), expected.first, 4.5 * std::hypot(error, expected.second));
}

}  // namespace
}  // namespace nadir::testing
