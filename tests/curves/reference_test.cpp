// Both samplers against other programs' posteriors and against each other, on the shared cohorts.
#include "tests/curves/fits.hpp"

namespace nadir {
namespace {

using testing::shared_file;
using testing::Variables;

std::string cohort_file(const std::string& cohort, const std::string& file = "measurements") {
  return shared_file("data/" + cohort + "/" + file + ".csv").string();
}

std::string biexponential_of(const std::string& cohort) {
  return "biexponential " + cohort_file(cohort);
}

testing::SummaryTable converged_fit(const std::string& arguments) {
  const testing::Scratch scratch;
  const auto outcome = scratch.nadir("fit " + arguments + " --out fit");
  EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.out << outcome.err;
  return testing::read_summary(scratch / "fit/summary.csv");
}

class WithEachSampler : public ::testing::TestWithParam<const char*> {
 protected:
  static void expect_reference(const std::string& arguments, const std::string& reference,
                               Variables variables = Variables::many) {
    testing::expect_same_posterior(
        converged_fit(arguments + " --sampler " + GetParam()),
        testing::read_summary(shared_file("reference/" + reference + ".csv")), variables);
  }
};
INSTANTIATE_TEST_SUITE_P(Samplers, WithEachSampler, ::testing::Values("blocked", "nuts"));

TEST_P(WithEachSampler, MyelomaMatchesItsReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(biexponential_of("myeloma_simulated") + " --error additive", "myeloma_default");
}

TEST_P(WithEachSampler, ThePublishedModelMatchesItsReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(biexponential_of("myeloma_simulated") + " --published", "myeloma_published");
}

TEST_P(WithEachSampler, CovariatesMatchTheirReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(biexponential_of("myeloma_simulated") +
                       " --error additive --covariates all --patients " +
                       cohort_file("myeloma_simulated", "patients"),
                   "myeloma_covariates");
}

TEST_P(WithEachSampler, ColorectalMatchesItsReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(biexponential_of("colorectal") + " --error additive", "colorectal_default");
}

TEST_P(WithEachSampler, StudentTailsMatchTheirReference) {
  NADIR_NEEDS_SHARED();
  expect_reference(biexponential_of("colorectal") + " --error combined --tails student",
                   "colorectal_student", Variables::few);
}

TEST_P(WithEachSampler, ClaretMatchesItsReference) {
  NADIR_NEEDS_SHARED();
  expect_reference("claret " + cohort_file("colorectal") + " --error combined", "colorectal_claret",
                   Variables::few);
}

TEST(BothSamplers, AgreeUnderLognormalErrorAndVaryingLimits) {
  NADIR_NEEDS_SHARED();
  for (const char* cohort : {"psa", "cml_hahnel"}) {
    const std::string arguments = biexponential_of(cohort) + " --error range";
    testing::expect_same_posterior(converged_fit(arguments + " --sampler nuts"),
                                   converged_fit(arguments));
  }
}

}  // namespace
}  // namespace nadir
