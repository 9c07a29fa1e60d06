// The OU commands as users run them: the published study, simulated truth, and awkward input.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/data/table.hpp"
#include "host/io/run_record.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using testing::Scratch;

/// rows[key][column], where the key is the first `key_columns` cells with '|' between.
using KeyedRows = std::map<std::string, std::map<std::string, double>>;

KeyedRows read_keyed(const std::filesystem::path& file, std::size_t key_columns = 1) {
  const Table table = read_table({file});
  KeyedRows rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::string key;
    for (std::size_t k = 0; k < key_columns; ++k)
      key += (k > 0 ? "|" : "") + std::string(table.cell(row, k));
    for (std::size_t k = key_columns; k < table.columns().size(); ++k) {
      rows[key][table.columns()[k]] = table.number(row, k).value_or(NAN);
    }
  }
  return rows;
}

std::string kmt2a_arguments() {
  return fmt::format("'{}' --marker x --time-unit years --published --out out",
                     testing::shared_file("data/kmt2a/series.csv").string());
}

TEST(OuStudy, ReproducesThePublishedPosteriorAndChecks) {
  NADIR_NEEDS_SHARED();
  const Scratch scratch;
  const auto outcome =
      scratch.nadir(fmt::format("fit ou {} --companion n --patients '{}'", kmt2a_arguments(),
                                testing::shared_file("data/kmt2a/groups.csv").string()));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("242 transitions of 47 patients"), HasSubstr("is 0.41"),
                                 HasSubstr("0.348 for a constant")));
  const KeyedRows found = read_keyed(scratch / "out/summary.csv");
  const KeyedRows reference = read_keyed(testing::shared_file("reference/ou_kmt2a_published.csv"));
  ASSERT_EQ(found.size(), reference.size());
  double squares = 0;
  for (const auto& [name, theirs] : reference) {
    const auto& ours = found.at(name);
    const double z = (ours.at("mean") - theirs.at("mean")) /
                     std::hypot(ours.at("mcse_mean"), theirs.at("mcse_mean"));
    EXPECT_LT(std::abs(z), 4.5) << name;
    EXPECT_NEAR(ours.at("sd") / theirs.at("sd"), 1, 0.15) << name;
    squares += z * z;
  }
  EXPECT_LT(std::sqrt(squares / static_cast<double>(found.size())), 1.5);

  const KeyedRows means = read_keyed(scratch / "out/check_summary.csv", 2);
  EXPECT_NEAR(means.at("(cohort)|coverage").at("mean"), 0.94, 0.01);
  EXPECT_EQ(means.at("(cohort)|r2").at("patients"), 47 - 6);
  EXPECT_EQ(read_keyed(scratch / "out/checks.csv", 2).at("P15|Remission").at("coverage"), 0.8);
}

/// The published study is one more sample of the same size, so the variance of a mean doubles.
TEST(OuStudy, RecoveryAgreesWithThePublishedStudyAndIsReliable) {
  NADIR_NEEDS_SHARED();
  const Scratch scratch;
  ASSERT_EQ(scratch.nadir("recover ou " + kmt2a_arguments()).status, 0);
  const KeyedRows found = read_keyed(scratch / "out/performance.csv", 3);
  EXPECT_GE(found.at("all|Bayesian|mu").at("n_reliable"), 270);
  for (const auto& [name, theirs] :
       read_keyed(testing::shared_file("reference/ou_recovery_published.csv"), 2)) {
    if (name.starts_with("MLE")) continue;
    const auto& ours = found.at("all|" + name);
    const double per_sd = std::sqrt(1 / ours.at("n_finite") + 1 / theirs.at("n_finite"));
    for (const char* measure : {"bias", "mae"}) {
      const double sd = std::sqrt(std::pow(ours.at("rmse"), 2) - std::pow(ours.at(measure), 2));
      EXPECT_NEAR(ours.at(measure), theirs.at(measure), 4 * sd * per_sd) << name << ' ' << measure;
    }
  }
}

TEST(OuCommands, FitFindsTheSimulatedTruth) {
  for (const std::string model : {"ou", "ou-latent"}) {
    const Scratch scratch;
    ASSERT_EQ(scratch.nadir("simulate " + model + " --size 200 --out cohort").status, 0);
    ASSERT_EQ(scratch
                  .nadir("fit " + model +
                         " cohort/measurements.csv --patients cohort/patients.csv "
                         "--set ou.first_check=2000 --out out")
                  .status,
              0);
    const KeyedRows found = read_keyed(scratch / "out/summary.csv");
    for (const auto& [name, truth] : read_keyed(scratch / "cohort/truth.csv")) {
      EXPECT_NEAR(found.at(name).at("mean"), truth.at("value"), 4.5 * found.at(name).at("sd"))
          << model << ' ' << name;
    }
    EXPECT_NEAR(read_keyed(scratch / "out/check_summary.csv", 2).at("(cohort)|coverage").at("mean"),
                0.95, 0.03);
  }
}

const std::string small_ou_rows = "A,0,1\nA,40,0.5\nA,300,0.25\nB,0,0.75\nB,90,0.5\nB,200,0.625\n";

testing::Outcome fit_ou_rows(const Scratch& scratch, const std::string& rows,
                             const std::string& options = "",
                             const std::string& header = "patient,time,value\n") {
  scratch.write("data.csv", header + rows);
  return scratch.nadir("fit ou data.csv --set ou.first_check=4000 --force --out out " + options);
}

std::string ou_summary_of(const std::string& rows, const std::string& options = "") {
  const Scratch scratch;
  const auto outcome = fit_ou_rows(scratch, rows, options);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return testing::read_file(scratch / "out/summary.csv");
}

TEST(OuCommands, ResultsIgnoreThreadsAndRowOrder) {
  EXPECT_EQ(ou_summary_of(small_ou_rows + "C,5,1\nC,50,0\n", "--threads 1"),
            ou_summary_of("C,50,0\n" + small_ou_rows + "C,5,1\n", "--threads 3"));
}

TEST(OuCommands, GapsOfZeroAndOfABillionthAreOneDay) {
  const std::string averaged = ou_summary_of(small_ou_rows + "C,0,0.5\nC,70,1\n");
  EXPECT_EQ(ou_summary_of(small_ou_rows + "C,0,0.25\nC,0,0.75\nC,70,1\n"), averaged);
  EXPECT_EQ(ou_summary_of(small_ou_rows + "C,-5e-10,0.25\nC,5e-10,0.75\nC,70,1\n"), averaged);
  EXPECT_NE(ou_summary_of(small_ou_rows + "C,0,0.25\nC,1e-9,0.75\nC,70,1\n", "--set ou.same_day=0"),
            averaged);
}

TEST(OuCommands, APatientWithOneSampleIsListedAndChangesNothing) {
  const Scratch scratch;
  ASSERT_EQ(fit_ou_rows(scratch, small_ou_rows + "Lone,3,0.1\n").status, 0);
  const RunRecord record = read_run_record(scratch / "out");
  ASSERT_EQ(record.left_out.size(), 1);
  EXPECT_EQ(record.left_out[0].patient, "Lone");
  EXPECT_EQ(testing::read_file(scratch / "out/summary.csv"), ou_summary_of(small_ou_rows));
}

TEST(OuCommands, GroupsMayLieInTheMeasurements) {
  const Scratch scratch;
  const std::string rows = "A,0,1,x\nA,40,0.5,x\nB,0,1,y\nB,90,0,y\nC,0,1,\nC,9,1,\n";
  ASSERT_EQ(fit_ou_rows(scratch, rows, "", "patient,time,value,Group\n").status, 0);
  EXPECT_TRUE(read_keyed(scratch / "out/summary.csv").contains("theta[y]"));
  EXPECT_EQ(read_run_record(scratch / "out").left_out.at(0).patient, "C");
}

/// In any unit, the automatic origin and unit give the same standardised problem.
TEST(OuCommands, ValuesFarFromOneDoNotFightThePriors) {
  const Scratch scratch;
  const auto fit_times = [&](double factor) {
    std::string rows;
    for (int j = 0; j < 60; ++j)
      rows += fmt::format("P{},{},{}\n", j % 6, 9 * j, factor * (5 + std::sin(j * j)));
    EXPECT_EQ(fit_ou_rows(scratch, rows).status, 0);
    return read_keyed(scratch / "out/summary.csv");
  };
  const KeyedRows large = fit_times(1e6);
  const KeyedRows small = fit_times(1e-6);
  EXPECT_NEAR(large.at("mu_mean").at("mean"), 5e6, 5e5);
  EXPECT_NEAR(large.at("tau").at("mean") / small.at("tau").at("mean"), 1e12, 2e10);
}

TEST(OuCommands, BadInputIsRefusedByName) {
  const Scratch scratch;
  const auto refusal = [&](const std::string& rows, const std::string& options = "") {
    const auto outcome = fit_ou_rows(scratch, rows, options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_FALSE(std::filesystem::exists(scratch / "out"));
    return outcome.err;
  };
  scratch.write("twice.csv", "patient,group\nA,x\nB,x\nB,y\n");
  EXPECT_THAT(refusal(small_ou_rows, "--patients twice.csv"),
              AllOf(HasSubstr("twice.csv"), HasSubstr("B")));
  scratch.write("arms.csv", "patient,arm\nA,x\nB,y\n");
  EXPECT_THAT(refusal(small_ou_rows, "--patients arms.csv"), HasSubstr("--group"));
  EXPECT_THAT(refusal(small_ou_rows + "B,400,1e300\n"), HasSubstr("row 8"));
  EXPECT_THAT(refusal("Only,0,1\n"), HasSubstr("Only"));
  EXPECT_THAT(refusal(small_ou_rows + "B,400,<0.1\n"),
              AllOf(HasSubstr("row 8"), HasSubstr("ou.censored")));
  EXPECT_THAT(refusal("A,0,1\nA,0.1,0.5\nA,0.3,0.4\nA,1.1,0.2\n"), HasSubstr("--time-unit"));
  EXPECT_THAT(refusal(small_ou_rows, "--sampler blocked"), HasSubstr("--sampler nuts"));
  EXPECT_THAT(refusal(small_ou_rows, "--set ou.prior.theta=1,2"), HasSubstr("4 numbers"));
}

}  // namespace
}  // namespace nadir
