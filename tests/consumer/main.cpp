// Fits a cohort made in memory through the installed library, and prints the posterior means.
#include <cmath>
#include <cstdio>
#include <nadir/nadir.hpp>
#include <random>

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
  const nadir::Dataset data{.cohort = {.patients = simulated_patients()}};
  nadir::Settings settings;
  settings.set({"curve.error", "additive"});
  const auto fit = nadir::fit_curve(
      data, nadir::read_fit_options(settings, nadir::curve_named("biexponential")));
  for (const nadir::Summary& summary : fit.sampled.verdict.summaries) {
    std::printf("%s %g\n", summary.variable.c_str(), summary.mean);
  }
  return fit.findings.shortfalls.empty() ? 0 : 3;
}
