// The curve analyses as a binding calls them: values in, values out.
#include <gmock/gmock.h>

#include "host/core/errors.hpp"
#include "host/io/model_file.hpp"
#include "host/options/curve_options.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

class InMemory : public ::testing::Test {
 protected:
  const CurveSpec& curve = curve_named("biexponential");
  const Settings settings{{{"simulate.size", "20"},
                           {"sampler.draws", "50"},
                           {"progression.dating", "first"},
                           {"survival.landmark", "3"}}};
  const Dataset data{simulate_trial(read_trial_options(settings, curve)).simulated.cohort};
};

TEST_F(InMemory, AModelPredictsAsItsFileDoes) {
  const CurveFitResult fit = fit_curve(data, read_fit_options(settings, curve));
  EXPECT_EQ(fit.curves.size(), fit.shown.size());
  EXPECT_EQ(fit.check.value().p50.simulated.size(), fit.check->days.size());
  const testing::Scratch scratch;
  write_model_file(scratch / "model.nc", fit.saved);

  Settings later;
  later.set({"sampler.draws", "50"});
  inherit_rule_settings(later, fit.saved);
  const PredictOptions options = read_predict_options(later);
  std::vector<double> shares;
  const Context context{.on_progress = [&](auto /*task*/, double done) { shares.push_back(done); }};
  const Prediction direct = predict(fit.saved, data, options, context);
  const Prediction stored = predict(read_model_file(scratch / "model.nc"), data, options);
  EXPECT_EQ(direct.forecast.rule.dating, ProgressionRule::Dating::first);
  ASSERT_EQ(direct.forecasts.rows.size(), data.cohort.patients.size());
  for (std::size_t i = 0; i < direct.patients.size(); ++i) {
    EXPECT_EQ(direct.patients[i].risks, stored.patients[i].risks);
  }
  EXPECT_EQ(shares.front(), 0);
  EXPECT_EQ(shares.back(), 1);
}

TEST_F(InMemory, AStopRequestedWhileSamplingCancels) {
  std::stop_source stop;
  const Context context{
      .stop = stop.get_token(),
      .on_progress = [&](auto /*task*/, double /*done*/) { stop.request_stop(); }};
  EXPECT_THROW(fit_curve(data, read_fit_options(settings, curve), context), Cancelled);
  stop = {};
  Context again = context;
  again.stop = stop.get_token();
  EXPECT_THROW(analyse_survival(data, read_survival_options(settings), again), Cancelled);
}

TEST_F(InMemory, SurvivalGivesItsTablesAndRefusesALandmarkInDays) {
  SurvivalOptions options = read_survival_options(settings);
  const Survival study = analyse_survival(data, options);
  EXPECT_EQ(study.tables.effects.rows.size(), study.cohort.patients.size());
  EXPECT_EQ(study.tables.cox.rows.size(), 2 * study.effects.size());
  options.landmark = 168 * options.cycle;
  EXPECT_THROW(analyse_survival(data, options), OptionError);
}

}  // namespace
}  // namespace nadir
