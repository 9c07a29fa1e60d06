// `nadir fit` on the cohorts and options that trip samplers up.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "host/core/random.hpp"
#include "tests/curves/fits.hpp"

namespace nadir {
namespace {

using ::testing::HasSubstr;

/// A patient who responds and relapses, from the level `m0`.
std::vector<std::string> history_rows(const std::string& id, int visits, double m0,
                                      double noise = 0.05) {
  Random random(static_cast<std::uint64_t>(1000 * m0), {});
  std::vector<std::string> rows;
  for (int visit = 0; visit < visits; ++visit) {
    const double t = 14.0 * visit;
    const double f = m0 * (0.1 * std::exp(0.004 * t) + 0.9 * std::exp(-0.02 * t));
    rows.push_back(fmt::format("{},{},{}", id, t, f + noise * random.normal()));
  }
  return rows;
}

class AwkwardFits : public ::testing::Test {
 protected:
  void add(const std::vector<std::string>& more) {
    rows_.insert(rows_.end(), more.begin(), more.end());
  }

  void add_patients(int count, double noise = 0.05) {
    for (int i = 0; i < count; ++i)
      add(history_rows("P" + std::to_string(i), 20, 2 + 0.3 * i, noise));
  }

  testing::Outcome fit(const std::string& options = "") {
    std::string text = "patient,time,value\n";
    for (const std::string& row : rows_) text += row + '\n';
    scratch_.write("data.csv", text);
    return scratch_.nadir("fit biexponential data.csv --out fit --force " + options);
  }

  std::string result(const std::string& file) const {
    return testing::read_file(scratch_ / ("fit/" + file));
  }
  testing::SummaryTable summary() const {
    return testing::read_summary(scratch_ / "fit/summary.csv");
  }

  testing::Scratch scratch_;
  std::vector<std::string> rows_;
};

TEST_F(AwkwardFits, EveryPatientKeepsTheirOwnLabelWhateverTheirVisits) {
  const std::map<std::string, std::pair<int, double>> patients{
      {"1", {33, 2}}, {"2", {1, 3}}, {"10", {32, 4}}, {"007", {31, 5}}, {"A-3", {8, 6}}};
  for (const auto& [id, shape] : patients) add(history_rows(id, shape.first, shape.second));
  add({"low,0,<0.1", "low,30,<0.1", "low,60,0", "gone,0,", "gone,30,NA"});
  add({"early,-90,50", "early,-10,7.02", "early,0,6.98", "early,28,4.4", "early,28,4.36"});
  ASSERT_EQ(fit().status, 0);

  auto table = summary();
  for (const auto& [id, shape] : patients)
    EXPECT_NEAR(table["m0[" + id + "]"]["q50"], shape.second, 0.2) << id;
  EXPECT_NEAR(table["m0[early]"]["q50"], 7, 0.1);
  EXPECT_LT(table.at("m0[low]")["q50"], 0.3);
  EXPECT_FALSE(table.contains("m0[gone]"));
  EXPECT_THAT(result("run.json"), AllOf(HasSubstr("\"gone\""), HasSubstr("days before treatment")));
}

TEST_F(AwkwardFits, ThreePatientsConverge) {
  add_patients(3);
  ASSERT_EQ(fit().status, 0);
  EXPECT_NEAR(summary()["sigma"]["q50"], 0.05, 0.015);
}

TEST_F(AwkwardFits, DrawsIgnoreThreadsAndTheOrderOfRows) {
  add_patients(20);
  for (const std::string sampler : {"blocked", "nuts"}) {
    const std::string options = "--draws 30 --warmup 60 --chains 5 --sampler " + sampler;
    fit(options + " --threads 1");
    const std::string expected = result("summary.csv");
    ASSERT_THAT(expected, HasSubstr("sigma"));
    Random random(1, {});
    for (const char* threads : {" --threads 2", " --threads 7"}) {
      std::shuffle(rows_.begin(), rows_.end(), random);
      fit(options + threads);
      EXPECT_EQ(result("summary.csv"), expected);
    }
    fit(options + " --seed 2");
    EXPECT_NE(result("summary.csv"), expected);
  }
}

TEST_F(AwkwardFits, AWarmUpOfAlmostNothingGivesAnHonestVerdict) {
  add_patients(8);
  for (const char* sampler : {"blocked", "nuts"}) {
    for (const int warmup : {0, 1, 20}) {
      const auto outcome = fit(fmt::format(
          "--sampler {} --warmup {} --draws 20 --set sampler.retunes=0", sampler, warmup));
      EXPECT_EQ(outcome.status, 3) << outcome.err;
      EXPECT_THAT(result("run.json"), HasSubstr("\"converged\": false"));
      EXPECT_TRUE(std::isfinite(summary().at("sigma")["mean"]));
    }
  }
  ASSERT_EQ(fit("--warmup 0").status, 0);
  EXPECT_NEAR(summary()["sigma"]["q50"], 0.05, 0.01);
}

TEST_F(AwkwardFits, ChainsThatStartFarInTheTailFindTheData) {
  add_patients(12);
  // Starts follow the prior's centre, here a growth of e^900 over the follow-up.
  ASSERT_EQ(fit("--set prior.alpha_mean=-9,1.2,5,4 --set prior.alpha_sd=5,5,5,5").status, 0);
  EXPECT_NEAR(summary()["alpha[rho_s]"]["q50"], std::log(0.02), 0.1);
  EXPECT_NEAR(summary()["sigma"]["q50"], 0.05, 0.01);
}

TEST_F(AwkwardFits, NoiseTooFineForSinglePrecisionIsFittedInDouble) {
  add_patients(6, 1e-5);
  fit("--draws 500");
  EXPECT_THAT(result("run.json"), HasSubstr("\"precision\": \"double\""));
  EXPECT_NEAR(summary()["sigma"]["q50"], 1e-5, 3e-6);
}

TEST_F(AwkwardFits, DegenerateCovariatesWorkUnderBothSamplers) {
  add_patients(10);
  Random random(2, {});
  std::string patients = "patient,one,constant,twin";
  for (int j = 0; j < 15; ++j) patients += ",x" + std::to_string(j);
  for (int i = 0; i < 10; ++i) {
    patients += fmt::format("\nP{},{},1,{}", i, i % 2, i % 2);
    for (int j = 0; j < 15; ++j) patients += fmt::format(",{}", random.normal());
  }
  scratch_.write("patients.csv", patients);
  for (const char* names : {"one", "one,constant", "one,twin", "all"}) {
    ASSERT_EQ(fit(fmt::format("--patients patients.csv --covariates {}", names)).status, 0)
        << names;
    // The simulated patients all have the same rates.
    EXPECT_NEAR(summary().at("beta_rho_r[one]")["q50"], 0, 0.1) << names;
  }
  fit("--patients patients.csv --covariates all --sampler nuts --draws 200 --set "
      "sampler.retunes=0");
  EXPECT_NEAR(summary().at("beta_rho_r[one]")["q50"], 0, 0.1);

  add(history_rows("stranger", 5, 3));
  EXPECT_THAT(fit("--patients patients.csv --covariates one").err, HasSubstr("stranger"));
}

TEST_F(AwkwardFits, ThePublishedPriorsFollowTheDeclaredUnit) {
  // So little data that the prior on sigma shows.
  add({"A,0,30", "A,28,10", "A,56,45", "B,0,20", "B,28,35", "B,56,5"});
  fit("--published --unit g/L");
  const double in_litres = summary().at("sigma")["q50"];
  rows_ = {"A,0,3", "A,28,1", "A,56,4.5", "B,0,2", "B,28,3.5", "B,56,0.5"};
  fit("--published --unit g/dL");
  EXPECT_NEAR(in_litres / summary().at("sigma")["q50"], 10, 0.5);
}

TEST_F(AwkwardFits, ValuesThatTheModelCannotHaveAreRefusedWithTheirRow) {
  add({"A,0,0", "A,28,1", "A,56,2", "A,84,3"});
  for (const char* options : {"--error lognormal", "--published"}) {
    const auto outcome = fit(options);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("data.csv, row 2, value column"));
  }
  add({"A,112,-99"});
  EXPECT_THAT(fit().err, HasSubstr("data.csv, row 6, value column"));
  EXPECT_FALSE(std::filesystem::exists(scratch_ / "fit"));
}

}  // namespace
}  // namespace nadir
