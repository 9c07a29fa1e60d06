// The curves other than the biexponential through every command, as users run them.
#include <gmock/gmock.h>

#include "host/models/curve_spec.hpp"
#include "tests/curves/fits.hpp"

namespace nadir {
namespace {

using ::testing::HasSubstr;

class EveryCommand : public ::testing::TestWithParam<const char*> {
 protected:
  std::string run(const std::string& command) const {
    const testing::Outcome outcome = scratch_.nadir(command + " --threads 1");
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.out << outcome.err;
    return outcome.out;
  }
  std::string file(const std::string& name) const { return testing::read_file(scratch_ / name); }

  testing::Scratch scratch_;
};
INSTANTIATE_TEST_SUITE_P(Curves, EveryCommand, ::testing::Values("stein-fojo", "claret"));

TEST_P(EveryCommand, TakesTheCurve) {
  const std::string curve = GetParam();
  const std::string data = " cohort/measurements.csv --unit g/dL ";
  run("simulate " + curve + " --size 40 --visits 14 --covariates 0 --noise 0.1 --out cohort");
  run("fit " + curve + data + "--out fit");
  const auto summary = testing::read_summary(scratch_ / "fit/summary.csv");
  EXPECT_NEAR(summary.at("sigma").at("mean"), 0.1, 4 * summary.at("sigma").at("sd"));

  run("predict fit" + data + "--landmark 4 --set predict.max_mcse=0.03 --out forecast");
  const std::string chosen = "--curve " + curve + " --error additive ";
  EXPECT_THAT(run("evaluate" + data + chosen + "--replicates 1 --landmarks 4 --out study"),
              HasSubstr("Converged: 1 of 1"));
  EXPECT_THAT(file("study/report.html"), HasSubstr(curve));
  run("survival" + data + chosen + "--landmark 4 --out survival");
  for (const std::string& effect : curve_named(curve).effect_names()) {
    EXPECT_TRUE(summary.contains("alpha[" + effect + "]")) << effect;
    EXPECT_THAT(file("forecast/summary.csv"), HasSubstr('\n' + effect + "[P001],"));
    if (effect == "m0") continue;
    EXPECT_THAT(file("survival/cox.csv"), HasSubstr(effect));
  }
}

}  // namespace
}  // namespace nadir
