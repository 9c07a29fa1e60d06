// The patient file, covariates, and their encoding.
#include <cmath>

#include "host/data/encoding.hpp"
#include "host/data/patient_table.hpp"
#include "tests/data/reading.hpp"

namespace nadir::testing {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::NanSensitiveDoubleEq;
using ::testing::Pointwise;

class PatientFile : public ::testing::Test {
 protected:
  Settings with_file(const std::string& text, Changes changes = {{"covariates.use", "all"}}) const {
    changes.push_back({"patients.file", scratch.write("patients.csv", text).string()});
    return Settings(changes);
  }

  Design design(const Settings& settings) const {
    const CovariateValues values = covariates_of(cohort, settings).at();
    return Encoding::learn(values).apply(values);
  }

  Settings with_labs(const std::string& text) const {
    return Settings(Changes{{"covariates.labs", scratch.write("labs.csv", text).string()},
                            {"covariates.series", "alb"}});
  }

  Scratch scratch;
  Cohort cohort{.patients = {{"A"}, {"B"}, {"C"}, {"D"}}};
};

TEST_F(PatientFile, NamesAPatientWhoIsMissingOrHasTwoValues) {
  EXPECT_THAT(refusal_of([&] { design(with_file("patient,x\nA,1\nB,0\nD,1\n")); }),
              HasSubstr("no row for patient C"));
  const Settings settings =
      with_file("patient,Group,x\nA,a,1\nB,b,1\nC,A,1\nD,,1\nB,c,1\n", {{"covariates.use", "x"}});
  EXPECT_THAT(covariates_of(cohort, settings).at().variables[0].values, ElementsAre(1, 1, 1, 1));
  const PatientTable twice = patients_of(settings);
  EXPECT_THAT(refusal_of([&] { twice.groups(cohort, "group"); }),
              HasSubstr("row 6, column 'Group': 'c' differs from the 'b' in row 3 for patient B"));
}

TEST_F(PatientFile, GivesEventsFromPairsOfColumnsAndFromAdtte) {
  cohort.patients.resize(2);
  const auto pair = patients_of(with_file("patient,os_time,os_event\nB,2,0\nA,1,yes\n",
                                          {{"input.time_unit", "weeks"}}))
                        .event(cohort, "os");
  EXPECT_TRUE(pair[0].time == 7 && pair[0].happened && pair[1].time == 14 && !pair[1].happened);
  const PatientTable adtte = patients_of(
      with_file("USUBJID,PARAMCD,AVAL,CNSR\nA,OS,100,1\nA,PFS,31,0\nB,OS,50,0\nB,PFS,9,2\n"));
  EXPECT_THAT(adtte.event_names(), ElementsAre("OS", "PFS"));
  const auto pfs = adtte.event(cohort, "pfs");
  EXPECT_TRUE(pfs[0].time == 30 && pfs[0].happened && pfs[1].time == 8 && !pfs[1].happened);
  EXPECT_THAT(refusal_of([&] { adtte.event(cohort, "dfs"); }), HasSubstr("only OS, PFS"));
}

TEST_F(PatientFile, DoesNotAssumeDaysBesideMeasurementsInMonths) {
  const Cohort monthly = cohort_from("patient,month,value\nA,1,1\n");
  EXPECT_THAT(refusal_of([&] {
                patients_of(with_file("patient,os_time,os_event\nA,9,1\n")).event(monthly, "os");
              }),
              HasSubstr("unit is not stated"));
}

TEST_F(PatientFile, ColumnsAreCentredAndOnlyContinuousOnesScaled) {
  const Design coded =
      design(with_file("patient,x01,age,arm\nA,0,50,b\nB,0,60,a\nC,1,70,C\nD,0,NA,c\n"));
  EXPECT_THAT(coded.columns, ElementsAre("x01", "age", "arm=b", "arm=C"));
  EXPECT_THAT(coded.values, Pointwise(DoubleEq(), {-0.25, -1.0, 0.75, -0.5, -0.25, 0.0, -0.25, -0.5,
                                                   0.75, 1.0, -0.25, 0.5, -0.25, 0.0, -0.25, 0.5}));
}

TEST_F(PatientFile, AllPassesOverOutcomesConstantsAndRepeats) {
  const Settings settings = with_file(
      "patient,SUBJID,pfs_time,pfs_event,DTHFL,seen,protime,same,copy,smoker,out\n"
      "A,1,5,1,Y,2020-01-01,1,1,1,yes,1\nB,2,6,0,,2020-01-02,2,1,2,no,5\nC,3,7,1,,2020-01-03,4,1,4,"
      "No,2\nD,4,8,1,,2020-01-04,8,1,8,no,3\n",
      {{"covariates.use", "all"}, {"covariates.exclude", "out"}});
  EXPECT_THAT(design(settings).columns, ElementsAre("protime", "smoker"));
  EXPECT_THAT(Encoding::learn(covariates_of(cohort, settings).at()).notes(),
              ElementsAre(HasSubstr("same does not vary"), HasSubstr("copy repeats protime")));
}

TEST_F(PatientFile, MistakesInCovariatesAreNamed) {
  const std::string text = "patient,age\nA,50\nB,60\nC,7o\nD,80\n";
  EXPECT_THAT(refusal_of([&] { design(with_file(text)); }), HasSubstr("row 4, column 'age': '7o'"));
  EXPECT_THAT(refusal_of([&] { design(with_file(text, {{"covariates.use", "aeg"}})); }),
              HasSubstr("no column 'aeg'"));
  EXPECT_THAT(refusal_of([&] {
                design(with_file("patient,x\nA,1\nB,1\nC,1\nD,2\n",
                                 {{"covariates.use", "all"}, {"covariates.exclude", "y"}}));
              }),
              HasSubstr("'y' is not among"));
}

TEST_F(PatientFile, AnEncodingComesFromTrainingPatientsAloneAndSurvivesSaving) {
  const Changes changes{{"covariates.use", "all"}, {"covariates.breaks", "age:60"}};
  const std::string training_rows = "patient,dose,age,arm\nA,1,50,a\nB,2,60,a\nC,6,40,b\n";
  const std::vector<std::size_t> training{0, 0, 0, 1, 2};
  const auto learn = [&](const char* last_row) {
    return Encoding::learn(covariates_of(cohort, with_file(training_rows + last_row, changes)).at(),
                           training)
        .to_json();
  };
  EXPECT_EQ(learn("D,1000,99,c\n"), learn("D,,1,a\n"));

  const Encoding saved = Encoding::from_json(learn("D,,1,a\n"));
  const Cohort fresh{.patients = {{"X"}, {"Y"}}};
  const Design coded = saved.apply(
      Covariates(side_tables(with_file("patient,ARM,age,dose\nX,B,61,3\nY,c,59,\n", {})), fresh,
                 saved)
          .at());
  EXPECT_THAT(coded.columns, ElementsAre("dose", "age>=60", "arm=b"));
  EXPECT_THAT(coded.values, Pointwise(::testing::DoubleNear(1e-12),
                                      {0.8 / std::sqrt(4.7), 0.8, 0.8, 0.0, -0.2, 0.0}));
  EXPECT_THAT(refusal_of([] { Encoding::from_json(R"({"format": 2})"); }), HasSubstr("newer"));
}

TEST_F(PatientFile, LabSummariesUseNothingAfterTheLandmark) {
  for (const char* labs :
       {"id,day,alb,chol\nA,0,5,1\nA,10,1,\nA,10,3,\nA,30,8,\nA,31,-99,\nB,0,4,1\nC,40,1,1\n",
        "patient,marker,time,value\nA,alb,0,5\nA,alb,10,2\nA,alb,30,8\nA,chol,5,1\nB,alb,0,4\n"}) {
    const CovariateValues values = covariates_of(cohort, with_labs(labs)).at(30);
    std::vector<std::vector<double>> of_patient(3);
    for (const Covariate& summary : values.variables) {
      for (std::size_t patient = 0; patient < 3; ++patient)
        of_patient[patient].push_back(summary.values[patient]);
    }
    const double none = NAN;
    EXPECT_THAT(of_patient[0], Pointwise(DoubleEq(), {2.0, 8.0, 5.0, 3.0, 3.0, 10.0, -0.3, 0.3}));
    EXPECT_THAT(of_patient[1],
                Pointwise(NanSensitiveDoubleEq(), {4.0, 4.0, 4.0, none, 0.0, 0.0, none, none}));
    EXPECT_THAT(of_patient[2], ::testing::Each(::testing::IsNan()));
    EXPECT_EQ(Encoding::from_json(Encoding::learn(values).to_json()).landmark(), 30);
  }
}

TEST_F(PatientFile, NewPatientsLabsAreConvertedToTheUnitOfTheFit) {
  const std::string header = "patient,marker,time,value,unit\n";
  const CovariateValues fitted =
      covariates_of(cohort, with_labs(header + "A,alb,0,4.1,g/dL\nB,alb,0,3,g/dL\n")).at(30);
  const Encoding saved = Encoding::from_json(Encoding::learn(fitted).to_json());
  const std::string mixed = header + "A,alb,0,41,g/L\nB,alb,0,3,g/dL\n";
  EXPECT_EQ(saved.apply(Covariates(side_tables(with_labs(mixed)), cohort, saved).at(30)).values,
            saved.apply(fitted).values);
  EXPECT_THAT(refusal_of([&] { design(with_labs(mixed)); }), HasSubstr("--lab-series alb=UNIT"));
}

TEST_F(PatientFile, AllPassesOverOutcomesByTheirEverydayNames) {
  const Settings settings = with_file(
      "patient,age,Best response,time_to_progression,PFSMonths,follow_up_days,progressed\n"
      "A,1,PD,9,2,4,1\nB,2,CR,3,5,1,0\nC,3,PD,4,1,7,0\nD,5,CR,8,3,2,1\n");
  EXPECT_THAT(design(settings).columns, ElementsAre("age"));
}

TEST(Dataset, TheDefaultOptionsAreTheDefaultSettings) {
  EXPECT_EQ(read_input_options(Settings()), InputOptions());
}

TEST(Dataset, IsMadeInMemoryAndServesAnySubsetOfItsPatients) {
  const Dataset data = make_dataset(
      make_table("visits", {{"id", "marker", "day", "value"},
                            {"A", "m", "0", "3"},
                            {"B", "m", "0", "4"},
                            {"B", "alb", "7", "40"}}),
      make_table("patients", {{"id", "age"}, {"B", "70"}, {"A", "50"}}), {}, {.marker = "m"});
  EXPECT_EQ(cohort_text(data.cohort), "A 0:3; B 0:4");
  EXPECT_EQ(cohort_text(data.other_marker("alb")), "B 7:40");
  const Cohort second{.patients = {data.cohort.patients[1]}};
  const auto values =
      Covariates(data, second, CovariateOptions{.use = {"age"}, .series = {"alb"}}).at();
  EXPECT_THAT(values.variables[0].values, ElementsAre(70));
  EXPECT_THAT(values.variables[1].values, ElementsAre(40));
  EXPECT_THAT(refusal_of([&] { Dataset{second}.patient_table(); }), HasSubstr("--patients"));
}

TEST_F(PatientFile, LabSeriesAmongTheMeasurementsIgnoreTheConditionsOnThose) {
  const Dataset data =
      load_dataset(scratch.write("m.csv", "id,marker,day,value\nA,m,0,3\nA,alb,7,40\n"),
                   {.where = {"marker=m"}});
  const Covariates covariates(data, data.cohort, CovariateOptions{.series = {"alb"}});
  EXPECT_THAT(covariates.at().variables[0].values, ElementsAre(40));
  EXPECT_THAT(covariates.sources()[0].notes, ElementsAre("Text, separated by commas."));
}

}  // namespace
}  // namespace nadir::testing
