// Residuals, outliers and the predictive check, on cohorts whose model is known.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "host/models/visit_law.hpp"
#include "host/options/curve_options.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

Settings small_fit(const std::string& error, const std::string& tails = "auto", int seed = 1) {
  return Settings({{"simulate.size", "50"},
                   {"simulate.curve.covariates", "0"},
                   {"sampler.draws", "150"},
                   {"run.seed", std::to_string(seed)},
                   {"curve.error", error},
                   {"curve.tails", tails}});
}

Cohort simulated_with(const Settings& settings) {
  Cohort cohort =
      simulate_trial(read_trial_options(settings, curve_named("biexponential"))).simulated.cohort;
  cohort.file = "m.csv";
  for (std::size_t line = 1; Patient & patient : cohort.patients) {
    for (Visit& visit : patient.visits) visit.row = ++line;
  }
  return cohort;
}

CurveFitResult fitted_with(const Settings& settings, const Cohort& cohort,
                           const std::string& curve = "biexponential") {
  return fit_curve({cohort}, read_fit_options(settings, curve_named(curve)));
}

TEST(QuantileResidual, IsTheStandardisedErrorUnderNormalTailsAndAlwaysFinite) {
  const Noise<double> noise{0, 1};
  Random random(1, {});
  for (const double z : {-1e6, -40.0, -37.2, -9.0, -0.3, 0.0, 2.0, 9.0, 37.2, 40.0, 1e6})
    EXPECT_NEAR(quantile_residual({}, noise, 0, {0, z}, random), z, 1e-4);
  for (const double f : {0.0, HUGE_VAL, undefined}) {
    for (const bool censored : {false, true}) {
      EXPECT_TRUE(std::isfinite(
          quantile_residual({{ErrorScale::lognormal}}, noise, f, {0, 1, censored}, random)));
    }
  }
}

TEST(ModelCheck, ARightModelHasNormalResidualsAndSeldomFailsOrNamesAnOutlier) {
  int failed = 0;
  int seed = 0;
  for (const std::string_view error : error_scale_names) {
    for (const std::string tails : {"normal", "student"}) {
      SCOPED_TRACE(std::string(error) + " " + tails);
      std::vector<double> residuals;
      std::size_t outliers = 0;
      for (int cohort = 0; cohort < 5; ++cohort) {
        const Settings settings = small_fit(std::string(error), tails, ++seed);
        const CurveFitResult fit = fitted_with(settings, simulated_with(settings));
        for (const FittedRow& row : fit.rows) residuals.push_back(row.residual);
        outliers += fit.outliers.size();
        failed += fit.check.value().failures.empty() ? 0 : 1;
      }
      EXPECT_LE(outliers, tails == "normal" ? 1 : residuals.size() / 500);
      std::ranges::sort(residuals);
      for (const double z : {-2, -1, 0, 1, 2})
        EXPECT_NEAR(sorted_quantile(residuals, normal_cdf(z)), z, 0.06 + 0.04 * std::abs(z));
    }
  }
  EXPECT_LE(failed, 3);  // of 40
}

TEST(ModelCheck, AMistypedValueIsNamedFirstWhereverItLies) {
  for (const char* error : {"auto", "additive"}) {
    for (const double place : {0.0, 0.5, 1.0}) {
      const Settings settings = small_fit(error);
      Cohort cohort = simulated_with(settings);
      std::vector<Visit>& visits =
          std::ranges::find_if(cohort.patients, [](const Patient& patient) {
            return patient.visits.size() > 8 && patient.visits.back().value > 1;
          })->visits;
      Visit& typed = visits.at(std::lround(place * static_cast<double>(visits.size() - 1)));
      typed = {typed.time, 199, false, typed.row};
      EXPECT_THAT(fitted_with(settings, cohort).findings.verdict.at(2),
                  StartsWith("Outlier: m.csv, line " + std::to_string(typed.row) + ":"))
          << error << " " << place;
    }
  }
}

TEST(ModelCheck, AFalseZeroIsNamedThoughTheModelExpectsSome) {
  for (const std::string error : {"additive", "combined"}) {
    Settings settings = small_fit(error);
    settings.set({"simulate.curve.proportional", "0.3"});
    Cohort cohort = simulated_with(settings);
    settings.set({"curve.tails", "student"});
    settings.set({"curve.false_zeros", "yes"});
    const auto level = [](const Patient& patient) {
      const std::vector<Visit>& visits = patient.visits;
      return visits.size() > 8 ? std::min(visits[0].value, visits[2].value) : 0;
    };
    Visit& zero = std::ranges::max_element(cohort.patients, {}, level)->visits[1];
    zero.value = 0;
    const CurveFitResult fit = fitted_with(settings, cohort);
    ASSERT_EQ(fit.outliers.size(), 1) << error;
    EXPECT_EQ(fit.rows[fit.outliers[0]].visit.row, zero.row);
  }
}

TEST(ModelCheck, TheVerdictSaysWhetherTheCheckPassedFailedOrWasNotRun) {
  Settings settings = small_fit("additive");
  const Cohort cohort = simulated_with(settings);
  const auto said = [&](const Cohort& data, const std::string& curve) {
    const Findings findings = fitted_with(settings, data, curve).findings;
    const auto fact = std::get<std::string>(findings.facts.at("predictive_check").value);
    EXPECT_THAT(findings.verdict.at(1), HasSubstr(fact));
    return fact;
  };
  EXPECT_EQ(said(cohort, "biexponential"), "passed");
  EXPECT_EQ(said(cohort, "stein-fojo"), "failed");
  EXPECT_EQ(said(simulated_with(small_fit("proportional")), "biexponential"), "failed");
  settings.set({"report.simulations", "0"});
  EXPECT_EQ(said(cohort, "stein-fojo"), "not run");
}

TEST(ModelCheck, AdditiveErrorFailsOnRealMyeloma) {
  NADIR_NEEDS_SHARED();
  const testing::Scratch scratch;
  const auto outcome = scratch.nadir(
      "fit biexponential " + testing::shared_file("data/myeloma_ifm/measurements.csv").string() +
      " --unit g/L --error additive --draws 100 --out fit");
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex(
                               "\nThe predictive check failed.*over days.*observed against"));
}

}  // namespace
}  // namespace nadir
