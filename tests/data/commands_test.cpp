// `check` and `annotate`, as users run them.
#include <algorithm>
#include <cmath>

#include "tests/data/reading.hpp"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Check, ListsRowsLeftOutAndSavesSettingsThatReadAlike) {
  const Scratch scratch;
  scratch.write("a.csv",
                "who,week,test,result,unit\nA,0,M,30,g/L\nA,4,M,,\nA,5,M,,\nA,8,M,1,g/"
                "dL\nA,8,Hb,1,g/dL\nB,0,M,,\n");
  const Outcome first = scratch.nadir(
      "check a.csv --patient-column who --marker M --unit g/dL --save a.toml --export tidy.csv");
  EXPECT_EQ(first.status, 0) << first.err;
  EXPECT_THAT(first.out,
              AllOf(HasSubstr("no value: rows 3-4, 7."), HasSubstr("Patient B: no usable row.")));
  EXPECT_EQ(read_file(scratch / "tidy.csv"),
            "patient,time,value,censored,unit\nA,0,3,0,g/dL\nA,56,1,0,g/dL\n");
  EXPECT_EQ(scratch.nadir("check a.csv --config a.toml").out, first.out);
  EXPECT_THAT(scratch.nadir("check a.csv --config a.toml --save a.toml").err, HasSubstr("--force"));
  EXPECT_THAT(scratch.nadir("check a.csv --config a.toml --export ./a.csv --force").err,
              HasSubstr("is an input"));
}

TEST(Check, RefusesBadInputWithFileRowColumnAndRemedy) {
  const Scratch scratch;
  scratch.write("a.csv", "patient,time,value\nA,0,1\nA,soon,1\n");
  const Outcome outcome = scratch.nadir("check a.csv");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.err,
            "nadir: a.csv, row 3, column 'time': 'soon' is not a number; correct it, or leave the "
            "cell empty.\n");
}

TEST(Check, GivesThePapersSamplingFigures) {
  NADIR_NEEDS_SHARED();
  const Outcome outcome = Scratch().nadir("check " + shared_file("data/kmt2a/series.csv").string() +
                                          " --marker x --time-unit years");
  for (const char* figure :
       {"52 patients, 311 rows, 294 distinct times", "47 patients, 242 transitions",
        "time points: 5.", "(1.077 years)", "(0.088 years)", "0.956, over 30 patients"}) {
    EXPECT_THAT(outcome.out, HasSubstr(figure));
  }
}

TEST(Annotate, NeedsAPercentSignAndLeavesOutSameDayGermline) {
  const Scratch scratch;
  scratch.write(
      "s.csv",
      "Patient;Day;Type;ClinicalData;KMT2A-fusion detected;Leukemic Cells Detected at CR\n"
      "A;0;Diagnosis;-;Yes;No\nA;0;Germline;-;-;-\nA;15;Longitudinal;mrd15;No;No\nA;29;"
      "Longitudinal;MRD day 29: 2,5%;No;No\n"
      "A;50;Longitudinal;MRD <0.01%, "
      "CR;No;No\nA;60;Germline;CR;No;Yes\nA;70;Longitudinal;CRLF2;Yes;No\nA;90;Relapse2 "
      "(CNS);-;-;-\n");
  const Outcome outcome = scratch.nadir("annotate s.csv --out a");
  EXPECT_THAT(outcome.out, HasSubstr("no % sign, listed in the report: 1"));
  const auto series = [&](const char* marker) {
    Cohort cohort =
        cohort_in(scratch / "a/series.csv", Settings(Changes{{"input.marker", marker}}));
    for (Visit& visit : cohort.patients.at(0).visits) visit.time = std::round(visit.time);
    return cohort_text(cohort);
  };
  EXPECT_EQ(series("x"), "A 0:1 15:0.1 29:0.025 50:<0.0001 60:0.05 70:0.5 90:1");
  EXPECT_EQ(series("n"), "A 0:2 15:0 29:1 50:1 60:1 70:2 90:0");
}

TEST(Annotate, PublishedGivesAll622RowsOfThePapersSeries) {
  NADIR_NEEDS_SHARED();
  const Scratch scratch;
  const std::string folder = shared_file("data/kmt2a").string();
  const Outcome outcome = scratch.nadir(fmt::format(
      "annotate {0}/samples.xlsx --patients {0}/groups.csv --published --out a", folder));
  EXPECT_THAT(outcome.out, HasSubstr("disagree on P68"));
  for (const char* marker : {"x", "n"}) {
    const auto series = [&](const std::filesystem::path& file) {
      Cohort cohort = cohort_in(
          file, Settings(Changes{{"input.marker", marker}, {"input.time_unit", "years"}}));
      for (Patient& patient : cohort.patients) {
        for (Visit& visit : patient.visits)
          visit.time = std::round(visit.time * 1e4) / 1e4;  // the paper's are rounded
      }
      return cohort_text(cohort);
    };
    const std::string made = series(scratch / "a/series.csv");
    EXPECT_EQ(std::count(made.begin(), made.end(), ':'), 311);
    EXPECT_EQ(made, series(folder + "/series.csv"));
  }
}

}  // namespace
}  // namespace nadir::testing
