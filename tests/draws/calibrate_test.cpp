// `nadir calibrate` as users run it: right models pass, planted faults fail, long runs repeat.
#include <gmock/gmock.h>

#include <cmath>

#include "host/io/run_record.hpp"
#include "tests/support/files.hpp"

namespace nadir::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class CalibratedModel : public ::testing::TestWithParam<const char*> {};

TEST_P(CalibratedModel, PassesAQuickCalibration) {
  const Outcome outcome = Scratch().nadir(std::string("calibrate ") + GetParam() +
                                          " --simulations 40 --size 12 --visits 8 --out c");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("Calibrated: over 40 simulations"));
}

INSTANTIATE_TEST_SUITE_P(
    EveryModelErrorAndSampler, CalibratedModel,
    ::testing::Values(
        "biexponential", "biexponential --sampler nuts", "biexponential --error lognormal",
        "biexponential --simulated-covariates 3", "stein-fojo --error combined",
        "claret --error proportional --tails student",
        "biexponential --error additive --set curve.zero_limit=0.1 --set curve.false_zeros=yes",
        "ou", "ou-latent"));

/// Simulates by `options`, and fits with the settings `fault` in addition.
Outcome calibrate_with_fault(const std::string& options, const std::string& fault) {
  const Scratch scratch;
  scratch.write("fault.toml", fault);
  return scratch.nadir("calibrate " + options + " --fit-config fault.toml --out c");
}

TEST(Calibrate, CatchesAWrongPrior) {
  const Outcome outcome = calibrate_with_fault("biexponential --simulations 60 --size 8 --visits 6",
                                               "prior.alpha_mean = [-3.5, -6, -3.9, 0]");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("alpha[pi_r] is not calibrated: its posterior is too high"));
}

// Sampling log omega without its Jacobian divides the prior by omega. That turns a log-normal of
// median m and log SD s into one of median m exp(-s^2).
TEST(Calibrate, CatchesADroppedJacobian) {
  const double factor = std::exp(-0.8 * 0.8);
  const std::string fault = "prior.omega_scale = [" + std::to_string(0.3 * factor) + ", " +
                            std::to_string(0.3 * factor) + ", " + std::to_string(0.3 * factor) +
                            ", " + std::to_string(0.1 * factor) + "]";
  const Outcome outcome = calibrate_with_fault(
      "biexponential --simulations 60 --size 5 --visits 3 --set prior.omega_log_sd=0.8 "
      "--set prior.omega_scale=0.3,0.3,0.3,0.1",
      fault);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err,
              ContainsRegex("omega.[a-z_0]*. is not calibrated: its posterior is too low"));
}

TEST(Calibrate, CatchesAWrongCensoringTerm) {
  const Outcome outcome =
      calibrate_with_fault("biexponential --simulations 40 --size 12", "curve.censoring = 'exact'");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("sigma is not calibrated: its posterior is too low"));
}

TEST(Calibrate, CountsAndListsFitsThatDoNotConverge) {
  const Scratch scratch;
  const Outcome outcome = scratch.nadir("calibrate ou --simulations 5 --draws 25 --out c");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("5 of 5 fits did not converge"));
  EXPECT_THAT(read_file(scratch / "c/fits.csv"), ContainsRegex("\n5,50,8,0.3,false,100,"));
  EXPECT_THAT(read_file(scratch / "c/ranks.csv"), HasSubstr("\n5,log_likelihood,"));
}

TEST(Calibrate, MergedShardsOfAGridEqualTheWholeRunOnOtherThreads) {
  const Scratch scratch;
  const std::string command = "calibrate stein-fojo --simulations 3 --size 4,6 --visits 5 ";
  ASSERT_EQ(scratch.nadir(command + "--threads 1 --out whole").status, 0);
  ASSERT_EQ(scratch.nadir(command + "--threads 3 --shard 1/2 --out one").status, 0);
  ASSERT_EQ(scratch.nadir(command + "--shard 2/2 --out two").status, 0);
  ASSERT_EQ(scratch.nadir("merge two one --out merged").status, 0);
  EXPECT_THAT(read_file(scratch / "whole/ranks.csv"),
              StartsWith("simulation,variable,rank,draws\n"));
  for (const char* name : {"ranks.csv", "calibration.csv", "estimates.csv", "fits.csv"}) {
    EXPECT_EQ(read_file(scratch / "merged" / name), read_file(scratch / "whole" / name)) << name;
  }
}

TEST(Calibrate, TakesTheUsersOwnVisitsGroupsAndCovariates) {
  const Scratch scratch;
  scratch.write("visits.csv",
                "patient,time\nA,0\nA,30\nA,90\nB,-3\nB,45\nC,0\nC,0\nC,60\nC,200\nD,0\n");
  scratch.write("patients.csv", "patient,Group,age\nA,early,50\nB,late,61\nC,late,70\nD,late,44\n");
  const std::string own = " --simulations 4 --schedule visits.csv --patients patients.csv";
  ASSERT_EQ(scratch.nadir("calibrate biexponential --covariates age --out curve" + own).status, 0);
  EXPECT_THAT(read_file(scratch / "curve/calibration.csv"), HasSubstr("\nbeta_pi_r[age],4,4,"));
  ASSERT_EQ(scratch.nadir("calibrate ou --out ou" + own).status, 0);
  EXPECT_THAT(read_file(scratch / "ou/calibration.csv"), HasSubstr("\ntheta[late],3,3,"));
  EXPECT_EQ(read_run_record(scratch / "ou").left_out.back().patient, "D");
}

TEST(Calibrate, RefusesWhatCannotBeCalibratedAndWritesNothing) {
  const Scratch scratch;
  const auto refused = [&](const std::string& options, const char* reason) {
    const Outcome outcome = scratch.nadir("calibrate biexponential --out c " + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
    EXPECT_FALSE(std::filesystem::exists(scratch / "c"));
  };
  refused("--published", "depends on the data cannot be calibrated");
  refused("--set curve.scale=auto", "must not depend on the data");
  refused("--set prior.alpha_sd=2,2,2,2 --set prior.omega_scale=2,2,2,2", "prior");
  refused("--draws 10", "99 draws");
  refused("--size 2.5", "whole numbers");
  refused("--covariates age", "--schedule");
}

}  // namespace
}  // namespace nadir::testing
