// `impute`, `forecast`, `simulate cml` and `predict`, as users run them.
#include <fmt/core.h>

#include "host/data/units.hpp"
#include "tests/monitoring/cohorts.hpp"

namespace nadir::monitoring {
namespace {

using testing::Outcome;
using testing::Scratch;

const std::string simulated_files =
    "cohort/measurements.csv --patients cohort/patients.csv --dispensings cohort/dispensings.csv ";
const std::string quick_study = " --imputations 2 --folds 2 --inputs full ";

std::string succeed(const Scratch& scratch, const std::string& arguments) {
  const Outcome outcome = scratch.nadir(arguments + " --threads 1");
  EXPECT_EQ(outcome.status, 0) << arguments << "\n" << outcome.err;
  return outcome.out;
}

std::string refusal(const Scratch& scratch, const std::string& arguments) {
  const Outcome outcome = scratch.nadir(arguments + " --out refused");
  EXPECT_EQ(outcome.status, 2) << arguments;
  EXPECT_FALSE(std::filesystem::exists(scratch / "refused"));
  return outcome.err;
}

std::string shared_data(const std::string& name) {
  return testing::shared_file("data/" + name).string();
}

/// The last value's six rows follow those of the two models.
void expect_better_than_last_value(const Csv& scores) {
  ASSERT_EQ(scores.rows(), 18);
  for (std::size_t row = 0; row < 12; ++row) {
    ASSERT_EQ(scores.text(12 + row % 6, "model"), "last-value");
    EXPECT_EQ(scores.number(row, "n"), scores.number(12 + row % 6, "n"));
    EXPECT_LT(scores.number(row, "rmse"), scores.number(12 + row % 6, "rmse")) << row;
    EXPECT_NEAR(scores.number(row, "coverage"), 0.95, 0.03) << row;
  }
}

TEST(ForecastCommand, BeatsTheLastValueOnPbcWithIntervalsThatCover) {
  NADIR_NEEDS_SHARED();
  const Scratch scratch;
  succeed(scratch,
          fmt::format("forecast {} --patients {} --covariates age,sex,trt --out study",
                      shared_data("pbc/measurements.csv"), shared_data("pbc/patients.csv")));
  expect_better_than_last_value(Csv(scratch / "study/scores.csv"));
}

TEST(ForecastCommand, BeatsTheLastValueOnASimulatedCohortWithCalibratedProbabilities) {
  const Scratch scratch;
  succeed(scratch, "simulate cml --size 200 --out cohort");
  succeed(scratch, "forecast " + simulated_files + "--covariates all --imputations 3 --out study");
  expect_better_than_last_value(Csv(scratch / "study/scores.csv"));

  const Csv forecasts(scratch / "study/forecasts.csv");
  std::vector<std::vector<double>> surprises(4);
  for (std::size_t row = 0; row < forecasts.rows(); ++row) {
    const double observed = forecasts.number(row, "observed");
    if (forecasts.text(row, "model") == "last-value" || std::isnan(observed)) continue;
    const double probability = forecasts.number(row, "probability");
    surprises.at(static_cast<std::size_t>(3.999 * probability))
        .push_back((observed > 0.1 ? 1 : 0) - probability);
  }
  for (const auto& quarter : surprises) EXPECT_NEAR(mean(quarter), 0, 0.06);
}

TEST(ForecastCommand, DispensingsImproveForecastsOfSimulatedRebounds) {
  const Scratch scratch;
  succeed(scratch, "simulate cml --size 300 --out cohort");
  const std::string study = " --imputations 2 --folds 2 --inputs skip-latest --models rnn --out ";
  succeed(scratch, "forecast " + simulated_files + study + "with");
  succeed(scratch, "forecast cohort/measurements.csv" + study + "without");
  EXPECT_LT(Csv(scratch / "with/scores.csv").number(0, "rmse"),
            0.9 * Csv(scratch / "without/scores.csv").number(0, "rmse"));
}

TEST(ForecastCommand, ShowsThePublishedOrderBesideTheDefault) {
  const Scratch scratch;
  succeed(scratch, "simulate cml --size 60 --out cohort");
  EXPECT_THAT(
      succeed(scratch, "forecast " + simulated_files + quick_study + "--compare --out both"),
      HasSubstr("rmse_published"));
  succeed(scratch, "forecast " + simulated_files + quick_study +
                       "--set forecast.order=impute-first --set forecast.origins=all "
                       "--set forecast.targets=all --set adherence.until=follow-up --out leaky");
  const Csv comparison(scratch / "both/comparison.csv");
  EXPECT_EQ(comparison.text(0, "rmse_default"), Csv(scratch / "both/scores.csv").text(0, "rmse"));
  EXPECT_EQ(comparison.text(0, "rmse_published"),
            Csv(scratch / "leaky/scores.csv").text(0, "rmse"));
  EXPECT_GT(comparison.number(0, "n_published"), 1.4 * comparison.number(0, "n_default"));
}

TEST(MonitoringCommands, RunOnTheSmallRealCmlCohorts) {
  NADIR_NEEDS_SHARED();
  for (const std::string cohort : {"cml_hahnel", "cml_stein"}) {
    for (const std::string preset : {"", " --published"}) {
      const Scratch scratch;
      const std::string data = shared_data(cohort + "/measurements.csv") + preset;
      EXPECT_THAT(succeed(scratch, "impute " + data + " --out imputed"), HasSubstr("pooled"));
      const Csv imputed(scratch / "imputed/imputed.csv");
      for (std::size_t row = 0; row < imputed.rows(); ++row) {
        ASSERT_GT(imputed.number(row, "value"), 0);
      }
      succeed(scratch, "forecast " + data + " --out study");
      const Csv scores(scratch / "study/scores.csv");
      for (std::size_t row = 0; row < scores.rows(); ++row)
        EXPECT_GT(scores.number(row, "rmse"), 0);
    }
  }
}

TEST(MonitoringCommands, ReportZerosUndetectedResultsAndAConstantCovariate) {
  const Scratch scratch;
  std::string data = "patient,time,value\n";
  std::string patients = "patient,site,age\n";
  for (int id = 1; id <= 20; ++id) {
    data +=
        fmt::format("{0},0,{0}\n{0},90,0.{0}\n{0},180,{1}\n{0},360,0.0{0}5\n{0},450,0.002\n", id,
                    id == 1   ? "0"
                    : id == 2 ? "undetected"
                              : "0.04");
    patients += fmt::format("{},north,{}\n", id, 40 + id);
  }
  scratch.write("data.csv", data);
  scratch.write("patients.csv", patients);
  for (const std::string job : {"impute", "forecast"}) {
    const std::string out = succeed(
        scratch, job + " data.csv --patients patients.csv --covariates site,age --out " + job);
    EXPECT_THAT(out, HasSubstr("Zero or undetected: 2 results"));
    EXPECT_THAT(out, HasSubstr("it is 0.002"));
    EXPECT_THAT(out, HasSubstr("site does not vary"));
    EXPECT_THAT(out, HasSubstr("Too few observed patients"));
  }
  EXPECT_EQ(Csv(scratch / "forecast/scores.csv").number(0, "n_undetected"), 2);
}

TEST(MonitoringCommands, CalendarDatesAndReportFormatsChangeNoScore) {
  const Scratch scratch;
  std::string plain = "patient,time,value,format\n";
  std::string dated = "patient,date,start_date,value,format\n";
  std::string plain_supply = "patient,time,days_supply\n";
  std::string dated_supply = "Patient;Date;Days supply\n";
  int start = 15000;
  for (const CmlPatient& patient : simulated_patients(40, Settings())) {
    const bool ratio = ++start % 2 == 0;
    const char* format = ratio ? "ratio" : "percent";
    const std::string& id = patient.record.id;
    for (const Visit& visit : patient.record.visits) {
      plain += fmt::format("{},{},{},{}\n", id, visit.time, visit.value, format);
      dated += fmt::format("{},{},{},{},{}\n", id, iso_date(start + visit.time), iso_date(start),
                           visit.value / (ratio ? 100 : 1), format);
    }
    for (const auto [time, days] : patient.dispensings) {
      plain_supply += fmt::format("{},{},{}\n", id, time, days);
      dated_supply += fmt::format("{};{};{}\n", id, iso_date(start + time), days);
    }
  }
  scratch.write("plain.csv", plain);
  scratch.write("dated.csv", dated);
  scratch.write("plain_supply.csv", plain_supply);
  scratch.write("dated_supply.csv", dated_supply);
  const std::string study = quick_study + "--format-column format --above-format percent --out ";
  succeed(scratch, "forecast plain.csv --dispensings plain_supply.csv" + study + "plain");
  succeed(scratch, "forecast dated.csv --dispensings dated_supply.csv" + study + "dated");
  for (const char* score : {"rmse", "brier"}) {
    EXPECT_NEAR(Csv(scratch / "plain/scores.csv").number(2, score),
                Csv(scratch / "dated/scores.csv").number(2, score), 1e-5);
  }
  EXPECT_THAT(refusal(scratch, "forecast dated.csv --format-column format"),
              HasSubstr("--above-format"));
  EXPECT_THAT(refusal(scratch, "impute plain.csv --dispensings dated_supply.csv"),
              HasSubstr("start date is unknown"));
}

TEST(MonitoringCommands, RefuseWhatTheyCannotModelAndSayWhy) {
  const Scratch scratch;
  scratch.write("negative.csv", "patient,time,value\nA,0,1\nA,90,-2\n");
  EXPECT_THAT(refusal(scratch, "impute negative.csv"), ::testing::ContainsRegex("row 3.*--scale"));
  scratch.write("single.csv", "patient,time,value\nA,0,1\nB,0,2\n");
  EXPECT_THAT(refusal(scratch, "impute single.csv"), HasSubstr("two days"));
  scratch.write("short.csv", "patient,time,value\nA,0,1\nA,90,2\nB,0,2\nC,0,3\n");
  EXPECT_THAT(refusal(scratch, "forecast short.csv"), HasSubstr("more patients"));
  scratch.write("others.csv", "patient,time,days_supply\nZ,0,30\n");
  EXPECT_THAT(refusal(scratch, "impute short.csv --dispensings others.csv"),
              HasSubstr("check the patient ids"));
}

TEST(PredictCommand, ForecastsNewPatientsFromTheirLatestResult) {
  const Scratch scratch;
  succeed(scratch, "simulate cml --size 150 --out cohort");
  succeed(scratch, "forecast cohort/measurements.csv --unit %" + quick_study + "--out study");
  std::string data = "patient,date,start_date,value\n";
  for (const auto& [id, latest] : {std::pair{"<script>", 0.004}, {"=1+1", 8.0}}) {
    for (const auto& [day, value] :
         {std::pair{0, 50.0}, {180, 0.1}, {270, 0.01}, {360, 0.005}, {390, latest}}) {
      data += fmt::format("{},{},2024-01-01,{}\n", id, iso_date(19723 + day), value);
    }
  }
  scratch.write("new.csv", data);
  succeed(scratch, "predict study new.csv --unit % --out next");
  const Csv forecasts(scratch / "next/forecasts.csv");
  ASSERT_EQ(forecasts.rows(), 4);
  EXPECT_EQ(forecasts.text(0, "date"), "2025-03-26");
  EXPECT_LT(forecasts.number(0, "probability"), 0.15);
  EXPECT_GT(forecasts.number(2, "probability"), 0.6);
  EXPECT_THAT(testing::read_file(scratch / "next/forecasts.csv"), HasSubstr("'=1+1"));
  EXPECT_THAT(testing::read_file(scratch / "next/report.html"),
              ::testing::AllOf(HasSubstr("Patient &lt;script"), HasSubstr("research use")));

  succeed(scratch,
          "predict study new.csv --unit % --out upper --above " + forecasts.text(0, "upper"));
  EXPECT_NEAR(Csv(scratch / "upper/forecasts.csv").number(0, "probability"), 0.025, 1e-6);
  EXPECT_THAT(refusal(scratch, "predict study new.csv"), HasSubstr("--unit"));
  EXPECT_THAT(refusal(scratch, "predict study new.csv --unit % --landmark 3"),
              HasSubstr("--landmark"));
}

TEST(PredictCommand, AnswersInTheUnitOfTheNewResults) {
  const Scratch scratch;
  succeed(scratch, "simulate cml --size 40 --out cohort");
  scratch.write("small.csv", "patient,time,value\nA,0,30\nA,180,2\nA,270,0.5\n");
  scratch.write("large.csv", "patient,time,value\nA,0,300\nA,180,20\nA,270,5\n");
  for (const std::string scale : {"log10", "linear"}) {
    succeed(scratch, "forecast cohort/measurements.csv --unit g/dL --above 0.4 --force --scale " +
                         scale + quick_study + "--out study");
    succeed(scratch, "predict study small.csv --unit g/dL --force --out small");
    succeed(scratch, "predict study large.csv --unit g/L --force --out large");
    const Csv small(scratch / "small/forecasts.csv");
    const Csv large(scratch / "large/forecasts.csv");
    EXPECT_NEAR(large.number(1, "upper"), 10 * small.number(1, "upper"), 1e-4);
    EXPECT_NEAR(large.number(1, "probability"), small.number(1, "probability"), 1e-6);
  }
}

}  // namespace
}  // namespace nadir::monitoring
