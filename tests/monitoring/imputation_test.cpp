// Local imputation, against an autoregression whose conditional laws are known.
#include <set>

#include "host/analysis/monitoring/impute/completion.hpp"
#include "tests/monitoring/cohorts.hpp"

namespace nadir::monitoring {
namespace {

constexpr double autocorrelation = 0.8;

/// log10 values have variance 1; those between the first and the last go missing at random.
Records autoregressive_records(int count, double missing) {
  Random random(9, {});
  std::vector<Patient> patients;
  for (int index = 0; index < count; ++index) {
    Patient& patient = patients.emplace_back(Patient{.id = std::to_string(index)});
    double level = random.normal();
    for (int slot = 0; slot < 12; ++slot) {
      if (slot == 0 || slot == 11 || random.uniform() >= missing) {
        patient.visits.push_back({90.0 * slot, std::pow(10, level)});
      }
      level = autocorrelation * level + 0.6 * random.normal();
    }
  }
  return records_of(patients);
}

TEST(Imputation, FindsTheConditionalLawAndCoversMaskedValues) {
  const Completion completion =
      complete_records(autoregressive_records(2000, 0.25), read_options(Settings()));
  std::vector<std::vector<double>> coefficients(5);
  std::vector<double> sds;
  for (const Imputation& imputation : completion.imputations) {
    for (const LocalFit& fit : imputation.fits) {
      if (fit.sweep < 14 || fit.slot < 2 || fit.slot > 9) continue;
      for (int term = 0; term < 5; ++term) {
        coefficients[term].push_back(fit.estimate.coefficients[term]);
      }
      sds.push_back(fit.estimate.sd);
    }
  }
  // Given both neighbours, each has the coefficient r / (1 + r^2), and those beyond have none.
  const double square = autocorrelation * autocorrelation;
  for (const int term : {1, 3}) {
    EXPECT_NEAR(mean(coefficients[term]), autocorrelation / (1 + square), 0.03);
    EXPECT_NEAR(mean(coefficients[term + 1]), 0, 0.03);
  }
  EXPECT_NEAR(mean(sds), std::sqrt((1 - square) / (1 + square)), 0.02);
  std::vector<double> covered;
  for (const MaskedValue& one : completion.masked) {
    covered.push_back(one.lower <= one.known && one.known <= one.upper ? 1 : 0);
  }
  ASSERT_GT(covered.size(), 1000);
  EXPECT_NEAR(mean(covered), 0.95, 0.02);
}

TEST(Imputation, MatchingImputesOnlyValuesThatWereSeenAndKeepsTheRest) {
  const Completion completion =
      complete_records(autoregressive_records(100, 0.3),
                       read_options(Settings({Settings::Change{"impute.method", "pmm"}})));
  std::set<double> seen;
  for (const double value : completion.observed) {
    if (!std::isnan(value)) seen.insert(value);
  }
  const Series& values = completion.imputations[0].values;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (!std::isnan(completion.observed[cell])) {
      EXPECT_EQ(values[cell], completion.observed[cell]);
    }
    EXPECT_NEAR(*seen.lower_bound(values[cell] - 1e-12), values[cell], 1e-12);
  }
  EXPECT_NE(values, completion.imputations[1].values);
}

TEST(Imputation, PoolsNeighboursWhereNobodyWasObserved) {
  Records records = autoregressive_records(100, 0);
  for (Patient& patient : records.cohort.patients) patient.visits.erase(patient.visits.begin() + 5);
  const Completion completion =
      complete_records(records_of(records.cohort.patients), read_options(Settings()));
  const Imputation& imputation = completion.imputations[0];
  EXPECT_EQ(imputation.fits.back().observed, 0);
  EXPECT_EQ(imputation.fits.back().rows, 200);
  std::vector<double> imputed;
  for (std::size_t patient = 0; patient < 100; ++patient) {
    imputed.push_back(imputation.values[12 * patient + 5]);
  }
  EXPECT_NEAR(standard_deviation(imputed), 1, 0.25);
}

TEST(LeastSquares, DrawsHaveTheTextbookPosterior) {
  // y = 1 + 2 x with residuals of 1 or -1, at x = 1 or -1: the slope's variance is s^2 / n.
  NormalEquations equations(2);
  for (int row = 0; row < 40; ++row) {
    const double x = row % 2 == 0 ? 1 : -1;
    equations.add(std::vector{1.0, x + 3}, 1 + 2 * x + (row % 4 < 2 ? 1 : -1));
  }
  const LeastSquares fit(equations, std::vector{1e-12, 1e-12});
  EXPECT_THAT(fit.estimate().coefficients, ElementsAre(DoubleNear(-5, 1e-9), DoubleNear(2, 1e-9)));
  EXPECT_THAT(fit.standard_errors(), ElementsAre(DoubleNear(std::sqrt(10.0 / 38), 1e-9),
                                                 DoubleNear(std::sqrt(1.0 / 38), 1e-9)));
  Random random(2, {});
  std::vector<double> centres(20'000);
  for (double& centre : centres) centre = fit.draw(random).at(std::vector{1.0, 3.0});
  // Student's t with 38 degrees of freedom has the variance 38 / 36.
  EXPECT_NEAR(variance(centres), 1.0 / 36, 0.001);
}

}  // namespace
}  // namespace nadir::monitoring
