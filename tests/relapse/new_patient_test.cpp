#include <cmath>

#include "host/analysis/forecast/predictor.hpp"
#include "host/core/random.hpp"
#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/options/sampler_options.hpp"
#include "tests/relapse/histories.hpp"
#include "tests/support/backends.hpp"

namespace nadir::testing {
namespace {

/// Two draws of the population so unlike that a patient's data must reweight them.
SavedModel two_populations(ErrorScale error) {
  return {.error = error,
          .population = {.count = 2,
                         .covariates = 1,
                         .alpha = {{{-3.5, -4}, {-6, -5.5}, {-3, -2}, {0.8, 0.6}}},
                         .omega = {{{0.6, 0.5}, {0.7, 0.9}, {1.5, 1}, {0.4, 0.3}}},
                         .beta = {{{}, {0.5, 0.2}, {-1, 0}, {}}},
                         .sigma = {0.25, 0.4},
                         .proportional = {0.1, 0.2}},
          .monitoring = {{28}}};
}

double plain_likelihood(const SavedModel& model, std::size_t draw,
                        const std::array<double, 4>& theta, const Patient& patient) {
  const double share = 1 / (1 + std::exp(-theta[2]));
  double likelihood = 1;
  for (const Visit& visit : patient.visits) {
    const double f =
        std::exp(theta[3]) * (share * std::exp(std::exp(theta[1]) * visit.time) +
                              (1 - share) * std::exp(-std::exp(theta[0]) * visit.time));
    const double b = model.error == ErrorScale::combined ? model.population.proportional[draw] : 0;
    const double sd = std::hypot(model.population.sigma[draw], b * f);
    const double z =
        (model.error == ErrorScale::lognormal ? std::log(visit.value / f) : visit.value - f) / sd;
    likelihood *= visit.censored ? std::erfc(-z / std::sqrt(2.0)) / 2 : std::exp(-z * z / 2) / sd;
  }
  return std::isfinite(likelihood) ? likelihood : 0;
}

/// The means of the natural effects and of sigma, by weighting draws from the prior.
std::vector<std::pair<double, double>> weighted_means_and_errors(const SavedModel& model,
                                                                 const Patient& patient, double x) {
  const PopulationDraws& population = model.population;
  Random random(9, {});
  std::vector<double> weights;
  std::vector<std::array<double, 5>> values;
  for (std::size_t i = 0; i < 100'000; ++i) {
    const std::size_t draw = i % 2;
    std::array<double, 4> theta{};
    for (int k = 0; k < 4; ++k) {
      theta.at(k) = population.alpha.at(k)[draw] + population.omega.at(k)[draw] * random.normal() +
                    (population.beta.at(k).empty() ? 0 : x * population.beta.at(k)[draw]);
    }
    weights.push_back(plain_likelihood(model, draw, theta, patient));
    values.push_back({-std::exp(theta[0]), std::exp(theta[1]), 1 / (1 + std::exp(-theta[2])),
                      std::exp(theta[3]), population.sigma[draw]});
  }
  const double total = mean(weights) * static_cast<double>(weights.size());
  std::vector<std::pair<double, double>> results;
  for (std::size_t k = 0; k < 5; ++k) {
    double centre = 0;
    double squares = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) centre += weights[i] / total * values[i].at(k);
    for (std::size_t i = 0; i < weights.size(); ++i)
      squares += std::pow(weights[i] / total * (values[i].at(k) - centre), 2);
    results.emplace_back(centre, std::sqrt(squares));
  }
  return results;
}

NADIR_BACKEND_SUITE(NewPatientTest);

TEST_P(NewPatientTest, AgreesWithImportanceSamplingAndReweightsThePopulation) {
  Patient patient{"A", {{0, 2.4}, {30, 1.1}, {90, 0.3, true}, {200, 0.5}, {260, 0.7}}};
  SamplerSettings sampler = read_sampler_settings(Settings());
  sampler.precision = GetParam().precision;
  sampler.draws = 1000;
  const ForecastSettings forecast{
      .rule = preset("imwg", "g/dL"), .cycle = 28, .horizon = 168, .steps = 168};

  for (const auto error : {ErrorScale::additive, ErrorScale::combined, ErrorScale::lognormal}) {
    const SavedModel model = two_populations(error);
    const auto expected = weighted_means_and_errors(model, patient, 0.7);
    const Patient with_future = [&] {
      Patient longer = patient;
      longer.visits.push_back({261, 50});
      return longer;
    }();
    std::vector<Summary> found;
    Predictor(model, forecast, sampler, 0.02, GetParam().target)
        .run(std::array{NewPatient{&with_future, 260}}, {{"x"}, {0.7}}, {},
             [&](std::size_t, const FitResult& fit, const Risk&) {
               found = summarise(*fit.draws, 0, 5);
             });
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t k = 0; k < found.size(); ++k) {
      EXPECT_NEAR(found[k].mean, expected[k].first,
                  4.5 * std::hypot(found[k].mcse_mean, expected[k].second))
          << found[k].variable << ", " << error_name(error);
    }
    EXPECT_GT(std::abs(found[4].mean - 0.325), 10 * found[4].mcse_mean)
        << "sigma was not reweighted";
  }
}

}  // namespace
}  // namespace nadir::testing
