// From rows to patients: ids, results, units, times, and the CDISC and NONMEM conventions.
#include <algorithm>
#include <numeric>

#include "host/core/random.hpp"
#include "host/data/sampling.hpp"
#include "host/data/units.hpp"
#include "tests/data/reading.hpp"

namespace nadir::testing {
namespace {

using ::testing::HasSubstr;

TEST(Ids, KeepTheirZerosAndSortNaturally) {
  EXPECT_EQ(
      reading_of(
          "patient,time,value\n10,0,1\nA-3,0,2\n7,0,3\n2,0,4\n=\"007\",0,5\n1,0,6\n'=1+1,0,7\n"),
      "1 0:6; 2 0:4; 007 0:5; 7 0:3; 10 0:1; =1+1 0:7; A-3 0:2");
  EXPECT_THAT(reading_of("patient,time,value\nP1,0,1\np1,7,1\n"), HasSubstr("only in letter case"));
  EXPECT_THAT(reading_of("patient,time,value\nP1,0,1\n,7,1\n"),
              HasSubstr("row 3, column 'patient'"));
}

TEST(Ids, HaveATotalOrder) {
  Random random(2, {});
  const std::string letters = "0019-A\xc3";
  std::vector<std::string> ids(300);
  for (std::string& id : ids) {
    for (std::size_t size = random.index(6); size > 0; --size)
      id += letters[random.index(letters.size())];
  }
  std::sort(ids.begin(), ids.end(), id_less);
  for (std::size_t first = 0; first < ids.size(); ++first) {
    for (std::size_t second = first; second < ids.size(); ++second) {
      ASSERT_FALSE(id_less(ids[second], ids[first]));
      ASSERT_EQ(id_less(ids[first], ids[second]), ids[first] != ids[second]);
    }
  }
}

TEST(Cohorts, DoNotDependOnTheOrderOfRows) {
  Random random(3, {});
  std::vector<std::string> rows(6000);
  for (std::string& row : rows) {
    row = fmt::format("P{},{},{},{}\n", random.index(1500), random.index(4), random.index(3),
                      random.index(2));
  }
  const auto read = [&] {
    return cohort_text(cohort_from(
        std::accumulate(rows.begin(), rows.end(), std::string("patient,time,value,censored\n"))));
  };
  const std::string first = read();
  EXPECT_EQ(std::count(first.begin(), first.end(), ':'), 6000);
  std::shuffle(rows.begin(), rows.end(), random);
  EXPECT_EQ(read(), first);
}

TEST(Cohorts, ListEveryRowAndPatientLeftOut) {
  const Cohort cohort = cohort_from("patient,time,value\nA,-7,-1\nA,,2\nB,0,NA\nB,7,.\nA,-7,0\n");
  EXPECT_EQ(cohort_text(cohort), "A -7:-1 -7:0");
  std::string listed;
  for (const LeftOut& entry : cohort.left_out)
    listed += fmt::format("{} {} {}; ", entry.row, entry.patient, entry.reason);
  EXPECT_EQ(listed, "3 A no time; 4 B no value; 5 B no value; 0 B no usable row; ");
}

TEST(Schedules, NeedNoValues) {
  const Scratch scratch;
  const auto file = scratch.write("plan.csv", "patient,week\nA,4\nA,0\n");
  EXPECT_EQ(cohort_text(load_schedule(file, {}).cohort), "A 0:1 28:1");
  EXPECT_THAT(refusal_of([&] { cohort_in(file, Settings()); }), HasSubstr("--value-column"));
}

TEST(Results, BelowALimitTakeTheBestStatedLimit) {
  const std::string text =
      "patient,time,value,censored,LLOQ\nA,1,<0.1,,0.3\nA,2,BLQ,,0.2\nA,3,nd,,\nA,4,0.5,TRUE,\nA,5,"
      "0,0,0.2\nA,6,0,0,\nA,7,,1,0.2\n";
  EXPECT_EQ(reading_of(text), "A 1:<0.1 2:<0.2 3:<0 4:<0.5 5:<0.2 6:0 7:<0.2");
  EXPECT_EQ(reading_of(text, {{"input.detection_limit", "0.05"}}),
            "A 1:<0.1 2:<0.2 3:<0.05 4:<0.5 5:<0.2 6:<0.05 7:<0.2");
  EXPECT_THAT(reading_of("patient,time,value\nA,0,>100\n"), HasSubstr("upper limit"));
  EXPECT_THAT(reading_of("ID,TIME,DV,CENS\nA,0,100,-1\n"), HasSubstr("upper limit"));
  EXPECT_THAT(reading_of("patient,time,value\nA,0,3.2 L\n"), HasSubstr("is not a result"));
}

TEST(Units, AreConvertedOnRequestAndNeverGuessed) {
  const std::string mixed =
      "patient,time,value,unit\nA,0,34.7,g/L\nA,1,1.2,G/DL\nA,2,<1,g/l\nA,3,ND,\n";
  EXPECT_THAT(reading_of(mixed), HasSubstr("give --unit"));
  EXPECT_EQ(reading_of(mixed, {{"input.unit", "g/dL"}}), "A 0:3.47 1:1.2 2:<0.1 3:<0");
  EXPECT_THAT(reading_of(mixed + "A,4,5,\n", {{"input.unit", "g/dL"}}),
              HasSubstr("row 6, column 'unit'"));
  EXPECT_THAT(reading_of(mixed, {{"input.unit", "mm"}}), HasSubstr("cannot be converted to mm"));
  EXPECT_EQ(
      reading_of("patient,Time (weeks),Value [cm]\nA,2,1.1\nA,3,7 mm\n", {{"input.unit", "mm"}}),
      "A 14:11 21:7");
  EXPECT_THAT(reading_of("patient,time,value (mg%)\nA,0,1\n", {{"input.unit", "g/dL"}}),
              HasSubstr("cannot be converted"));
  EXPECT_EQ(unit_factor("ng/mL", "ug/L"), 1);
  EXPECT_EQ(unit_factor("mM", "\u00b5mol/L"), 1000);
  EXPECT_FALSE(unit_factor("mM", "mm"));
  EXPECT_FALSE(unit_factor("mg/dL", "mmol/L"));
  Cohort undeclared = cohort_from("patient,time,value\nA,0,1\n");
  EXPECT_THAT(refusal_of([&] { convert_unit(undeclared, "g/dL"); }), HasSubstr("--unit"));
}

TEST(Times, TakeTheirUnitFromTheFileOrTheSetting) {
  EXPECT_EQ(reading_of("patient,t,value\nA,2,1\n", {{"input.time_unit", "years"}}), "A 730.5:1");
  EXPECT_EQ(reading_of("patient,Time (in weeks),value\nA,2,1\n"), "A 14:1");
  EXPECT_THAT(reading_of("patient,Time (cycles),value\nA,2,1\n"),
              HasSubstr("not a known unit of time"));
  EXPECT_EQ(reading_of("patient,month,value\nA,2,1\n"), "A 60.875:1");
  EXPECT_THAT(reading_of("patient,week,value\nA,2,1\n", {{"input.time_unit", "days"}}),
              HasSubstr("another unit"));
}

TEST(Dates, ReadAlikeInEveryUnambiguousSpelling) {
  for (const char* date : {"2020-03-31", "2020-03-31T23:59:59Z", "2020/3/31 8:05", "31/03/2020",
                           "3/31/2020 1:00 PM", "31.03.2020", "31MAR2020", "31MAR2020:10:00:00",
                           "31-Mar-20", "\"March 31, 2020\"", "20200331"}) {
    EXPECT_EQ(reading_of(fmt::format("patient,start,date,value\nA,2020-02-28,{},1\n", date)),
              "A 32:1")
        << date;
  }
}

TEST(Dates, AreNeverGuessed) {
  const std::string text = "patient,start,date,value\nA,01/01/2021,03/04/2021,1\n";
  EXPECT_THAT(reading_of(text), HasSubstr("--date-order"));
  EXPECT_EQ(reading_of(text, {{"input.date_order", "mdy"}}), "A 62:1");
  EXPECT_EQ(reading_of(text + "A,01/01/2021,13/01/2021,2\n"), "A 12:2 92:1");
  EXPECT_THAT(reading_of(text + "A,01/01/2021,13/01/2021,2\nA,01/01/2021,01/14/2021,2\n"),
              HasSubstr("ambiguous"));
  EXPECT_THAT(reading_of("patient,start,date,value\nA,2021-01-01,21/01/05,1\n"),
              HasSubstr("ambiguous"));
  EXPECT_THAT(reading_of("patient,start,date,value\nA,2021-01-01,2021-02-29,1\n"),
              HasSubstr("not a day"));
  EXPECT_THAT(reading_of("patient,start,date,value\nA,2021-01-01,2021-02,1\n"),
              HasSubstr("not a whole"));
}

TEST(Dates, CountFromAStatedStartOfTreatment) {
  const std::string text = "patient,date,value\nA,2021-01-11,1\nA,2021-01-04,2\n";
  EXPECT_THAT(reading_of(text), HasSubstr("--start-column"));
  EXPECT_EQ(reading_of(text, {{"input.start", "first-visit"}}), "A 0:2 7:1");
  const Scratch scratch;
  const Changes changes{
      {"patients.file", scratch.write("p.csv", "patient,TRTSDT\nA,2021-01-06\n").string()}};
  const Cohort cohort = cohort_from(text, changes);
  EXPECT_EQ(cohort_text(cohort), "A -2:2 5:1");
  EXPECT_EQ(iso_date(cohort.patients[0].start_date.value_or(0)), "2021-01-06");
  EXPECT_THAT(reading_of(text + "B,2021-01-04,2\n", changes), HasSubstr("'B' has no date"));
}

TEST(Markers, AreChosenFromLongAndWideTables) {
  const std::string text = "patient,marker,time,value\nA,PSA,0,1\nA,LDH,0,2\n";
  EXPECT_THAT(reading_of(text), HasSubstr("LDH, PSA; choose"));
  EXPECT_THAT(reading_of(text, {{"input.marker", "CEA"}}), HasSubstr("LDH, PSA; choose"));
  EXPECT_EQ(reading_of(text, {{"input.marker", "psa"}}), "A 0:1");
  EXPECT_EQ(reading_of(text, {{"input.where", "marker!=PSA,patient=A|B"}}), "A 0:2");
  EXPECT_EQ(reading_of("patient,time,psa,ldh\nA,0,1,2\n", {{"input.marker", "LDH"}}), "A 0:2");
}

TEST(Cdisc, StudyDaysSkipZeroAndOnlyMeasuredAnalysisRowsCount) {
  const std::string text =
      "SUBJID,USUBJID,VISITDY,ADY,AVAL,AVALC,ANL01FL,ABLFL,DTYPE\n1,S-1,0,-1,9,,,Y,\n1,S-1,0,1,8,,"
      "Y,,\n"
      "1,S-1,0,8,3,,,,\n1,S-1,0,15,,<2,Y,,\n1,S-1,0,22,8,,Y,,LOCF\n";
  EXPECT_EQ(reading_of(text), "S-1 -1:9 0:8 14:<2");
  EXPECT_EQ(reading_of(text, {{"input.where", "ANL01FL=Y|"}}), "S-1 -1:9 0:8 7:3 14:<2");
  EXPECT_THAT(reading_of("USUBJID,ADY,AVAL\nA,0,1\n"), HasSubstr("not a study day"));
}

TEST(Nonmem, DosesAreNotZeros) {
  EXPECT_EQ(reading_of("ID,TIME,DV,EVID,MDV,CENS,TIMEUNIT\n1,0,0,1,1,0,WEEKS\n1,1,0,0,1,0,WEEKS\n1,"
                       "2,0.1,0,0,1,WEEKS\n1,3,4,.,.,.,WEEKS\n"),
            "1 14:<0.1 21:4");
  EXPECT_EQ(reading_of("ID,TIME,DV,AMT\n1,0,0,400\n1,1,0,.\n"), "1 1:0");
}

TEST(RealFiles, ReadAsTheirStandardsSay) {
  NADIR_NEEDS_SHARED();
  const Cohort lab = cohort_in(shared_file("data/formats/sdtm_lb.csv"), Settings());
  EXPECT_EQ(lab.unit, "ng/mL");
  EXPECT_EQ(lab.patients.size(), 11);
  EXPECT_EQ(
      cohort_text(lab),
      cohort_text(cohort_in(
          shared_file("data/formats/sdtm_lb.csv"),
          Settings(Changes{{"input.time", "LBDTC"},
                           {"patients.file", shared_file("data/formats/adsl.xpt").string()}}))));

  const Cohort sums = cohort_in(shared_file("data/formats/adam_adtr.csv"),
                                Settings(Changes{{"input.marker", "SDIAM"}}));
  EXPECT_EQ(summarise_sampling(sums).rows, 22);
  EXPECT_EQ(sums.left_out.size(), 3);

  const Cohort nonmem = cohort_in(shared_file("data/formats/nonmem_cml.csv"), Settings());
  const Cohort in_days = cohort_in(shared_file("data/cml_hahnel/measurements.csv"), Settings());
  EXPECT_EQ(summarise_sampling(nonmem).rows, 340);
  EXPECT_NEAR(nonmem.patients[0].visits[0].time, in_days.patients[0].visits[0].time, 0.005);
}

}  // namespace
}  // namespace nadir::testing
