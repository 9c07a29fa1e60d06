// Fits a cohort made in memory through the installed library, and prints the posterior means.
#include <cmath>
#include <cstdio>
#include <random>

#include "host/engine/batch.hpp"
#include "host/models/curve_posterior.hpp"
#include "host/options/model_options.hpp"
#include "host/options/sampler_options.hpp"
#include "host/options/settings.hpp"

namespace {

/// Monthly values with noise of SD 0.1.
std::vector<nadir::Patient> simulated_patients() {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<nadir::Patient> patients(40);
  for (std::size_t i = 0; i < patients.size(); ++i) {
    const double m0 = 4 * std::exp(0.3 * normal(random));
    const double pi_r = 0.2 * std::exp(0.3 * normal(random));
    const double rho_s = -0.03 * std::exp(0.3 * normal(random));
    const double rho_r = 0.003 * std::exp(0.3 * normal(random));
    patients[i].id = std::to_string(100 + i);
    for (int day = 0; day < 500; day += 28) {
      const double curve = m0 * (pi_r * std::exp(rho_r * day) + (1 - pi_r) * std::exp(rho_s * day));
      patients[i].visits.push_back({.time = 1.0 * day, .value = curve + 0.1 * normal(random)});
    }
  }
  return patients;
}

}  // namespace

int main() {
  const nadir::Settings settings;
  const std::vector<nadir::Patient> patients = simulated_patients();
  std::vector<const nadir::Patient*> training;
  nadir::CurveFit fit;
  for (const nadir::Patient& patient : patients) {
    training.push_back(&patient);
    fit.members.push_back({.patient = &patient});
  }
  fit.model =
      nadir::curve_model(nadir::read_model_options(settings, nadir::CurveKind::biexponential),
                         nadir::ErrorModel::additive, training);
  const nadir::FitResult result = nadir::run_fit({.posterior = nadir::curve_posterior(fit)},
                                                 nadir::read_sampler_settings(settings));
  for (const nadir::Summary& summary : result.verdict.summaries) {
    std::printf("%s %g\n", summary.variable.c_str(), summary.mean);
  }
  return result.verdict.converged ? 0 : 3;
}
