// The corrected forecast and the advice on the next visit, from `fit` to `predict`.
#include <gmock/gmock.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/random.hpp"
#include "host/io/model_file.hpp"
#include "host/options/curve_options.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Changes = std::vector<Settings::Change>;

/// Simulated remissions that end at a random time, which no smooth curve foresees. One patient in
/// three has a bump in the first months that comes to nothing.
Dataset sudden_relapses(int patients, std::uint64_t seed) {
  Random random(seed, {});
  Cohort cohort{.file = "simulated", .unit = "g/dL"};
  for (int i = 0; i < patients; ++i) {
    Patient& patient = cohort.patients.emplace_back(Patient{std::to_string(1000 + i)});
    const double start = 3 * std::exp(0.3 * random.normal());
    const double relapse = 200 - 250 * std::log(random.uniform());
    const double bump = i % 3 == 0 ? 0.3 : 0;
    for (int day = 0; day <= 700 && day < relapse + 90; day += 28) {
      const double value = 0.4 + start * std::exp(-0.05 * day) +
                           bump * std::exp(-std::pow((day - 170) / 50.0, 2)) +
                           std::max(day - relapse, 0.0) / 25;
      patient.visits.push_back({1.0 * day, value + 0.04 * random.normal()});
    }
  }
  return {cohort};
}

SavedModel fitted(const Dataset& data, Changes changes = {}) {
  changes.insert(changes.end(), {{"curve.error", "additive"}, {"report.simulations", "0"}});
  return fit_curve(data, read_fit_options(Settings(changes), curve_named("biexponential"))).saved;
}

Prediction predicted(const SavedModel& model, const Dataset& data, Changes changes = {}) {
  changes.push_back({"predict.pages", "0"});
  return predict(model, data, read_predict_options(Settings(changes)));
}

Dataset simulated_trial_of(const char* patients) {
  return {simulate_trial(read_trial_options(Settings(Changes{{"simulate.size", patients}}),
                                            curve_named("biexponential")))
              .simulated.cohort};
}

const SavedModel& unsuited_model() {
  static const SavedModel model = fitted(sudden_relapses(150, 1));
  return model;
}

struct ForecastScore {
  double brier = 0;
  double expected = 0;
  double observed = 0;
};

ForecastScore score_on_new_patients(const char* correction, const char* horizon) {
  const Dataset unseen = sudden_relapses(200, 2);
  ForecastScore score;
  for (const char* landmark : {"3", "7", "12"}) {
    const Prediction made = predicted(unsuited_model(), unseen,
                                      {{"predict.landmark", landmark},
                                       {"predict.correction", correction},
                                       {"relapse.horizon", horizon},
                                       {"predict.max_mcse", "0.03"}});
    for (std::size_t i = 0; i < made.patients.size(); ++i) {
      const PatientForecast& patient = made.patients[i];
      if (patient.standing.progression) continue;
      const auto progression =
          standing_at(made.forecast.rule, unseen.cohort.patients[i]).progression;
      const double event =
          progression && progression->day <= patient.landmark + made.forecast.horizon ? 1 : 0;
      EXPECT_TRUE(std::ranges::is_sorted(patient.risks));
      score = {score.brier + std::pow(patient.risks.back() - event, 2),
               score.expected + patient.risks.back(), score.observed + event};
    }
  }
  return score;
}

TEST(Correction, MendsACurveThatDoesNotSuitAtAnyHorizon) {
  ASSERT_GT(unsuited_model().correction.value().weight, 0.5);
  for (const char* horizon : {"2.5", "6", "9"}) {
    const ForecastScore corrected = score_on_new_patients("learned", horizon);
    EXPECT_LT(corrected.brier, 0.95 * score_on_new_patients("none", horizon).brier) << horizon;
    EXPECT_NEAR(corrected.expected / corrected.observed, 1, 0.25) << horizon;
  }
}

TEST(Correction, SeesEveryCycleHoweverLongTheTimeStep) {
  const auto risks = [](const char* step) {
    const Changes changes{{"predict.landmark", "7"}, {"relapse.time_step", step}};
    return predicted(unsuited_model(), sudden_relapses(1, 2), changes).patients[0].risks;
  };
  EXPECT_THAT(risks("100"), ::testing::Pointwise(::testing::DoubleNear(1e-3), risks("1")));
}

TEST(Correction, DoesNothingWhereEventsAreFew) {
  const SavedModel model = fitted(sudden_relapses(15, 1));
  const Correction& correction = model.correction.value();
  EXPECT_THAT(correction.describe(), ::testing::HasSubstr("too few to check"));
  EXPECT_THAT(predicted(model, sudden_relapses(1, 2)).caution,
              ::testing::HasSubstr("too few progressions"));
  EXPECT_EQ(correction.weight, 0);
  EXPECT_TRUE(correction.coefficients.empty());
}

TEST(Correction, DoesNothingWhereTheCurveIsRight) {
  const Correction correction = fitted(simulated_trial_of("150")).correction.value();
  EXPECT_GT(correction.events, 50);
  EXPECT_EQ(correction.weight, 0);
}

TEST(Correction, ComesBackFromItsFileAndIgnoresWhatFollowsTheLandmark) {
  const testing::Scratch scratch;
  write_model_file(scratch / "model.nc", unsuited_model());
  const Dataset whole = sudden_relapses(5, 3);
  Dataset cut = whole;
  for (Patient& patient : cut.cohort.patients) patient.visits.resize(6);
  const Changes at_five{{"predict.landmark", "5"}};
  const Prediction first = predicted(read_model_file(scratch / "model.nc"), whole, at_five);
  const Prediction second = predicted(read_model_file(scratch / "model.nc"), cut, at_five);
  EXPECT_EQ(first.correction_weight, unsuited_model().correction->weight);
  for (std::size_t i = 0; i < first.patients.size(); ++i)
    EXPECT_EQ(first.patients[i].risks, second.patients[i].risks);

  SavedModel damaged = unsuited_model();
  damaged.correction->coefficients.pop_back();
  write_model_file(scratch / "damaged.nc", damaged);
  EXPECT_THROW(read_model_file(scratch / "damaged.nc"), InputError);
}

TEST(Correction, NeedsTheFitsOwnUnitAndRule) {
  const Dataset unseen = sudden_relapses(2, 3);
  Dataset undeclared = sudden_relapses(15, 1);
  undeclared.cohort.unit.clear();
  const SavedModel without_unit = fitted(undeclared);
  EXPECT_THAT([&] { predicted(without_unit, unseen); },
              ThrowsMessage<InputError>(HasSubstr("Fit again with --unit g/dL")));
  EXPECT_THAT([&] { predicted(unsuited_model(), unseen, {{"progression.dating", "first"}}); },
              ThrowsMessage<InputError>(HasSubstr("another progression rule")));
  EXPECT_EQ(predicted(without_unit, unseen, {{"predict.correction", "none"}}).correction_weight, 0);
  const SavedModel declined = fitted(sudden_relapses(15, 1), {{"predict.correction", "none"}});
  EXPECT_THAT(predicted(declined, unseen).caution, HasSubstr("told to learn no correction"));
}

Dataset monthly(const std::vector<std::vector<double>>& series) {
  Cohort cohort{.file = "typed", .unit = "g/dL"};
  for (const std::vector<double>& values : series) {
    Patient& patient =
        cohort.patients.emplace_back(Patient{std::to_string(cohort.patients.size())});
    for (const double value : values)
      patient.visits.push_back({28.0 * static_cast<double>(patient.visits.size()), value});
  }
  return {cohort};
}

TEST(NextVisit, IsDueWhenTheMarkerMayHaveReachedTheLine) {
  const Prediction made =
      predicted(fitted(simulated_trial_of("80")),
                monthly({{3, 1.4, 0.7, 0.45, 0.4, 0.42, 0.5, 0.6, 0.72, 0.86},
                         {3, 1.4, 0.7, 0.45, 0.4, 0.42, 0.5, 0.6, 0.72, 1.1},
                         {3, 1.4, 0.7, 0.45, 0.4, 0.38, 0.4, 0.37, 0.39, 0.38}}));
  // The first rises by a fifth each cycle, and so passes 0.92 within two weeks.
  EXPECT_LT(made.patients[0].longest_gap, 14);
  EXPECT_EQ(standing_name(made.patients[1].standing), "high-unconfirmed");
  EXPECT_EQ(made.patients[1].longest_gap, 0);
  EXPECT_GT(made.patients[2].longest_gap, 100);
}

TEST(HistoryFeatures, AreThoseWorkedByHand) {
  const ProgressionRule rule{.rise = 0.5, .ratio = 1.25, .high_values = 2};
  const Patient patient = monthly({{3.5, 0.5, 0.7, 9}}).cohort.patients[0];
  const HistoryFeatures features = history_features(rule, 0.5, 28, patient, 70).value();
  const std::array basic{
      std::log(1.2), std::log(1.5 / 1.2), std::log(1.2), std::log(0.3), std::log(1.2), 2.5, 0.5};
  for (std::size_t j = 0; j < basic.size(); ++j)
    EXPECT_NEAR(features.at(j), basic.at(j), 1e-5) << j;
  EXPECT_FALSE(history_features(rule, 0.5, 28, {"late", {{10, 1}}}, 5));
}

TEST(Cautions, AreInEachRowOfTheForecasts) {
  const testing::Scratch scratch;
  ASSERT_EQ(scratch.nadir("simulate biexponential --size 12 --covariates 0 --out cohort").status,
            0);
  std::string fitted_sites = "patient,site\n";
  for (int i = 1; i <= 12; ++i)
    fitted_sites +=
        (i < 10 ? "P00" : "P0") + std::to_string(i) + (i % 2 == 0 ? ",north\n" : ",south\n");
  scratch.write("sites.csv", fitted_sites);
  ASSERT_EQ(scratch
                .nadir("fit biexponential cohort/measurements.csv --unit g/dL --error additive "
                       "--patients sites.csv --covariates site --draws 20 --out fit")
                .status,
            3);
  scratch.write("new.csv", "patient,time,value,site\nA,0,2,north\nB,0,2,east\nC,0,2,\n");
  EXPECT_EQ(scratch.nadir("predict fit new.csv --unit g/dL --patients new.csv --out new").status,
            3);
  EXPECT_THAT(testing::read_file(scratch / "new/forecasts.csv"),
              ::testing::ContainsRegex(
                  "\nA,[^\n]*true,The fit had not converged[^\n]*\nB,[^\n]*site = east[^\n]*not "
                  "converged[^\n]*\nC,[^\n]*site is missing[^\n]*not converged"));
}

}  // namespace
}  // namespace nadir
