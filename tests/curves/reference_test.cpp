// Both samplers against other programs' posteriors and against each other, on the shared cohorts.
#include "tests/curves/fits.hpp"

namespace nadir {
namespace {

using testing::shared_file;

std::string cohort_file(const std::string& cohort, const std::string& file = "measurements") {
  return shared_file("data/" + cohort + "/" + file + ".csv").string();
}

testing::SummaryTable converged_fit(const std::string& arguments) {
  const testing::Scratch scratch;
  const auto outcome = scratch.nadir("fit biexponential " + arguments + " --out fit");
  EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.out << outcome.err;
  return testing::read_summary(scratch / "fit/summary.csv");
}

class WithEachSampler : public ::testing::TestWithParam<const char*> {
 protected:
  static void expect_reference(const std::string& arguments, const std::string& reference) {
    testing::expect_same_posterior(
        converged_fit(arguments + " --sampler " + GetParam()),
        testing::read_summary(shared_file("reference/" + reference + ".csv")));
  }
};
INSTANTIATE_TEST_SUITE_P(Samplers, WithEachSampler, ::testing::Values("blocked", "nuts"));

TEST_P(WithEachSampler, MyelomaMatchesItsReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(cohort_file("myeloma_simulated"), "myeloma_default");
}

TEST_P(WithEachSampler, ThePublishedModelMatchesItsReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(cohort_file("myeloma_simulated") + " --published", "myeloma_published");
}

TEST_P(WithEachSampler, CovariatesMatchTheirReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(cohort_file("myeloma_simulated") + " --covariates all --patients " +
                       cohort_file("myeloma_simulated", "patients"),
                   "myeloma_covariates");
}

TEST_P(WithEachSampler, ColorectalMatchesItsReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(cohort_file("colorectal"), "colorectal_default");
}

TEST(BothSamplers, AgreeUnderLognormalErrorAndVaryingLimits) {
  NADIR_NEEDS_SHARED();
  for (const char* cohort : {"psa", "cml_hahnel"}) {
    testing::expect_same_posterior(converged_fit(cohort_file(cohort) + " --sampler nuts"),
                                   converged_fit(cohort_file(cohort)));
  }
}

}  // namespace
}  // namespace nadir
