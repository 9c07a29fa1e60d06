// Tables that could be read, but not as their author meant, beside their honest twins.
#include "host/data/covariates.hpp"
#include "host/data/patient_table.hpp"
#include "tests/data/reading.hpp"

namespace nadir::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

/// The header, and then `rows` for each of 24 patients, with {0} for the patient's number.
std::string table_of_24(std::string header, const char* rows) {
  for (int patient = 1; patient <= 24; ++patient)
    header += fmt::format(fmt::runtime(rows), patient);
  return header;
}

const std::string two_visits_each = table_of_24("patient,time,value\n", "{0},0,3\n{0},600,1\n");

TEST(Misreadings, DatesStoredAsNumbersAreNotDays) {
  const std::string table = "patient,time,value\nA,44300,3\nA,44328,2\n";
  EXPECT_THAT(reading_of(table), HasSubstr("dates stored as numbers"));
  EXPECT_EQ(reading_of(table, {{"input.time_unit", "days"}}), "A 44300:3 44328:2");
}

TEST(Misreadings, TheDayOfACycleIsNotTheDayOfTreatment) {
  EXPECT_THAT(reading_of("patient,cycle,day,value\nA,C1,1,3\nA,C1,15,2\nA,C2,1,1\nA,C3,1,1\n"),
              HasSubstr("does not rise with the column 'cycle'"));
  EXPECT_EQ(reading_of("patient,cycle,day,value\nA,1,1,3\nA,1,15,2\nA,2,29,1\n"),
            "A 1:3 15:2 29:1");
}

TEST(Misreadings, TimesMustAgreeWithTheDatesBesideThem) {
  const std::string table = "patient,date,time,value\nA,2021-01-01,0,3\nA,2021-01-31,4,2\n";
  EXPECT_THAT(reading_of(table), HasSubstr("disagree with the dates"));
  EXPECT_EQ(reading_of(table, {{"input.time_unit", "weeks"}}), "A 0:3 28:2");
  EXPECT_EQ(reading_of(table, {{"input.time", "time"}}), "A 0:3 4:2");
}

TEST(Misreadings, ATimeOfDayGivesWayToTheDate) {
  EXPECT_EQ(reading_of("patient,date,time,value\nA,2021-01-01,8:30,3\nA,2021-01-31,14:05,2\n",
                       {{"input.start", "first-visit"}}),
            "A 0:3 30:2");
}

TEST(Misreadings, CensoredFollowUpIsNotADetectionLimit) {
  const std::string header = "patient,time,value,censored\n";
  const std::string merged =
      table_of_24(header, "A{0},0,3,0\nA{0},9,1,0\nB{0},0,4,1\nB{0},9,1,1\n");
  EXPECT_THAT(reading_of(merged), HasSubstr("censored follow-up"));
  EXPECT_THAT(reading_of(merged, {{"input.censored", "none"}}), HasSubstr("B1 0:4 9:1"));
  EXPECT_THAT(reading_of(table_of_24(header, "A{0},0,3,0\nB{0},0,0.1,1\nB{0},9,0.2,1\n")),
              HasSubstr("B1 0:<0.1 9:<0.2"));
}

TEST(Misreadings, ACodeForAMissingValueIsNotAResultOrACovariate) {
  const std::string coded = two_visits_each + "1,28,999\n";
  EXPECT_THAT(reading_of(coded), HasSubstr("row 50, column 'value': '999' looks like a code"));
  EXPECT_THAT(reading_of(coded, {{"input.suspect_codes", ""}}), StartsWith("1 0:3 28:999"));
  EXPECT_THAT(reading_of(coded + "2,28,700\n"), StartsWith("1 0:3 28:999"));

  const Scratch scratch;
  const auto file = scratch.write("p.csv", table_of_24("patient,age\nX,-99\n", "{0},{0}\n"));
  const Settings settings(Changes{{"patients.file", file.string()}, {"covariates.use", "age"}});
  EXPECT_THAT(
      refusal_of([&] { covariates_of(cohort_from(two_visits_each + "X,0,1\n"), settings); }),
      HasSubstr("row 2, column 'age': '-99' looks like a code"));
}

TEST(Misreadings, EventTimesOnAnotherScaleNeedTheirUnit) {
  const Scratch scratch;
  const auto first_time = [&](const char* header, const char* rows, const char* unit) {
    const auto file = scratch.write("p.csv", table_of_24(header, rows));
    const Settings settings(Changes{{"patients.file", file.string()}, {"input.time_unit", unit}});
    return patients_of(settings).event(cohort_from(two_visits_each), "os").front().time;
  };
  const char* plain = "patient,os_time,os_event\n";
  EXPECT_THAT(refusal_of([&] { first_time(plain, "{0},{0},1\n", ""); }), HasSubstr("units may"));
  EXPECT_THAT(refusal_of([&] { first_time(plain, "{0},700,1\n", "months"); }),
              HasSubstr("units may"));
  EXPECT_EQ(first_time(plain, "{0},700,1\n", ""), 700);
  EXPECT_EQ(first_time("patient,os_time (weeks),os_event\n", "{0},{0},1\n", ""), 7);
}

TEST(Misreadings, APatientWithoutMeasurementsIsListedUnlessOthersAreBeingForecast) {
  const Scratch scratch;
  const auto data = scratch.write("m.csv", "patient,time,value\nA,0,1\nC,0,\n");
  const Settings settings(Changes{
      {"patients.file", scratch.write("p.csv", "patient,x\nA,1\nB,1\nB,1\nC,1\n").string()}});
  std::string patients;
  for (const LeftOut& entry : cohort_in(data, settings).left_out)
    patients += entry.row == 0 ? entry.patient : "";
  EXPECT_EQ(patients, "CB");
  for (const LeftOut& entry :
       load_new_patients(data, read_input_options(settings), 1).cohort.left_out)
    EXPECT_EQ(entry.patient, "C");
}

TEST(Misreadings, NewPatientsNeedATimeUnitWhereTheModelsWasNotDays) {
  const Scratch scratch;
  scratch.nadir("simulate biexponential --size 12 --visits 8 --out cohort");
  for (const std::string command : {"fit biexponential", "forecast --models last-value"}) {
    scratch.nadir(command + " cohort/measurements.csv --time-unit weeks --unit g/dL --threads 1 " +
                  "--set sampler.draws=20 --force --out model");
    const Outcome outcome = scratch.nadir("predict model cohort/measurements.csv --out new");
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("give --time-unit")) << command;
  }
}

TEST(Misreadings, ALandmarkThatWouldCutNothingOrEveryoneIsRefused) {
  const Scratch scratch;
  scratch.write("m.csv", two_visits_each);
  EXPECT_THAT(scratch.nadir("survival m.csv --unit g/dL --landmark 168 --out s").err,
              HasSubstr("that is day 4704, and no patient is followed past day 600"));
  EXPECT_THAT(scratch.nadir("fit biexponential m.csv --landmark 6 --out f").err,
              HasSubstr("only the summaries of --lab-series"));
}

TEST(Misreadings, SpecimensOfOneVisitAreNotRepeats) {
  const std::string table = "patient,time,LBSPEC,value\nA,0,SERUM,3\nA,0,URINE,1\nA,9,SERUM,2\n";
  EXPECT_THAT(reading_of(table), HasSubstr("--where 'LBSPEC=SERUM'"));
  EXPECT_EQ(reading_of(table, {{"input.where", "LBSPEC=SERUM"}}), "A 0:3 9:2");
  EXPECT_EQ(reading_of("patient,time,LBSPEC,value\nA,0,SERUM,3\nA,9,PLASMA,2\n"), "A 0:3 9:2");
}

TEST(Misreadings, SignsUnitsAndRoundedIdsAreNoticed) {
  EXPECT_EQ(
      reading_of("patient,time_wk,flag,value\nA,0,H,3\nA,4,<,0.1\n", {{"input.time", "time_wk"}}),
      "A 0:3 28:<0.1");
  EXPECT_THAT(reading_of("patient,time,value\n1.23457E+11,0,3\n"), HasSubstr("has rounded"));
}

TEST(Misreadings, PredictTakesTheFitsRuleAndNeverAppliesTheDefaultToPsa) {
  const Scratch scratch;
  const auto psa = table_of_24("patient,time,value,marker\n",
                               "{0},0,50,PSA\n{0},30,9,PSA\n{0},90,2{0},PSA\n{0},120,40{0},PSA\n");
  scratch.write("psa.csv", psa);
  scratch.write("other.csv", "patient,time,value,marker\nA,0,50,Hb\n");
  const std::string quick = " --unit ng/mL --draws 20 --warmup 20 --threads 1 --force";
  EXPECT_THAT(scratch.nadir("evaluate psa.csv --out study" + quick).err,
              HasSubstr("name the rule"));
  scratch.nadir("fit biexponential psa.csv --rule psa --out fit" + quick);
  EXPECT_THAT(scratch.nadir("predict fit psa.csv --out new" + quick).out,
              HasSubstr("24 patients had already progressed"));
  EXPECT_THAT(scratch.nadir("predict fit other.csv --out new" + quick).err,
              HasSubstr("the fit is of PSA"));
}

TEST(Misreadings, DaysTypedForCyclesAndMonthsReadAsDaysAreNamed) {
  const Scratch scratch;
  scratch.write("m.csv", two_visits_each);
  const std::string study = "evaluate m.csv --unit g/dL --models linear --replicates 1 --out e ";
  EXPECT_THAT(scratch.nadir(study + "--horizon 168").err, HasSubstr("that is 4704 days"));
  EXPECT_THAT(scratch.nadir(study + "--landmarks 168").out,
              HasSubstr("middle landmark is day 4704"));
  scratch.write("months.csv",
                table_of_24("patient,time,value\n", "{0},0,9\n{0},3,5\n{0},6,2\n{0},9,1\n"));
  EXPECT_THAT(scratch.nadir("impute months.csv --out i").err, HasSubstr("with --time-unit"));
}

TEST(Misreadings, PredictSaysWhichFitsItTakes) {
  const Scratch scratch;
  scratch.write("m.csv", two_visits_each);
  scratch.nadir("fit ou m.csv --draws 20 --warmup 20 --threads 1 --out ou");
  EXPECT_THAT(scratch.nadir("predict ou m.csv --out new").err,
              HasSubstr("`nadir fit` wrote for a curve"));
}

}  // namespace
}  // namespace nadir::testing
