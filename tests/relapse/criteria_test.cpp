// The clinical criteria, from a file's text to where each patient stands.
#include <fmt/format.h>

#include "host/io/model_file.hpp"
#include "host/models/model_options.hpp"
#include "tests/data/reading.hpp"
#include "tests/relapse/histories.hpp"

namespace nadir::testing {
namespace {

using ::testing::HasSubstr;

/// Each patient's "STATUS NADIR HIGH_FROM", or the message that refuses the file.
std::string standings_in(const std::string& text, const Changes& changes = {}) try {
  const Settings settings(changes);
  Cohort cohort = cohort_from(text, changes);
  prepare_for_curve(
      cohort, {.baseline_window = 56,
               .censoring = settings.flag("run.published") ? Censoring::exact : Censoring::left});
  const ProgressionRule rule = read_rule_options(settings).in_unit(cohort.unit, cohort.marker);
  std::vector<std::string> found;
  for (const Patient& patient : cohort.patients) {
    const Standing standing = standing_at(rule, patient);
    found.push_back(fmt::format("{} {:.4g} {:.4g}", standing_name(standing), standing.nadir,
                                standing.high_line(rule)));
  }
  return fmt::to_string(fmt::join(found, "; "));
} catch (const InputError& error) {
  return error.what();
}

/// Of one patient, whose results are written "DAY:VALUE|DAY:VALUE".
std::string standing_after(std::string results, const std::string& rule, const std::string& unit,
                           Changes changes = {}) {
  std::string text = "patient,time,value\nA,";
  for (const char letter : results)
    text += letter == '|' ? "\nA," : std::string(1, letter == ':' ? ',' : letter);
  changes.insert(changes.end(), {{"progression.rule", rule}, {"input.unit", unit}});
  return standings_in(text + "\n", changes);
}

const Changes lowest_nadir{{"progression.nadir", "lowest"}};
const Changes as_published{{"run.published", "true"}};

Changes first_reading() {
  Changes changes;
  for (const auto& [key, text] : first_rule_settings) changes.push_back({key, text});
  return changes;
}

TEST(Criteria, StartFromTheLastValueUpToDayZero) {
  const std::string screened = "-30:1|-9:1.1|-3:3.6|30:3.4|60:3.2";
  EXPECT_EQ(standing_after(screened, "imwg", "g/dL", lowest_nadir), "at-risk 3.2 4");
  EXPECT_EQ(standing_after(screened, "imwg", "g/dL"), "at-risk 3.4 4.25");
  EXPECT_EQ(standing_after(screened, "imwg", "g/dL", first_reading()), "progressed 1 1.5");
  EXPECT_EQ(standing_after("-20:30|0:50|40:45", "recist", "mm"), "at-risk 45 54");
  EXPECT_EQ(standing_after("-20:0.05|0:4|90:2", "mmr", "%"), "at-risk 2 inf");
}

TEST(Criteria, StartFromAFlaggedBaseline) {
  for (const std::string flag : {"ABLFL", "LBBLFL", "LBLOBXFL", "TRBLFL", "TRLOBXFL"}) {
    const std::string head = "patient,time,value,unit," + flag + "\n";
    EXPECT_EQ(standings_in(head + "A,-5,10,g/L,\nA,2,40,g/L,Y\nA,30,36,g/L,\nA,60,32,g/L,\n"
                                  "B,0,10,g/L,N\nB,0,40,g/L,Y\nB,30,36,g/L,\nB,60,32,g/L,\n"
                                  "C,-9,10,g/L,Y\nC,-5,40,g/L,\nC,0,40,g/L,\nC,30,36,g/L,\n"
                                  "D,-9,10,g/L,\nD,-5,40,g/L,\nD,30,36,g/L,\n"
                                  "E,0,20,g/L,Y\nE,30,30,g/L,\nE,60,31,g/L,Y\n",
                           lowest_nadir),
              "at-risk 32 40; at-risk 32 40; high-unconfirmed 10 15; at-risk 36 45; "
              "progressed 20 25")
        << flag;
  }
}

TEST(Criteria, TakeTheLowestConfirmedValueAsImwgsNadir) {
  const std::string stray = "0:4|30:2|60:1.8|90:0.3|120:1.9|150:2";
  EXPECT_EQ(standing_after(stray, "imwg", "g/dL"), "at-risk 1.8 2.3");
  EXPECT_EQ(standing_after(stray, "imwg", "g/dL", lowest_nadir), "progressed 0.3 0.8");
  EXPECT_EQ(standing_after(stray, "imwg", "g/dL", as_published), "progressed 0.3 0.8");
  EXPECT_EQ(standing_after(stray, "custom", "g/dL"), "progressed 0.3 0.375");
  EXPECT_EQ(standing_after("0:1|30:1.6|60:1.7", "imwg", "g/dL"), "progressed 1 1.5");
}

TEST(Criteria, CountAResultBelowALimitAsTheLimitButNeverAsHigh) {
  const std::string flat = "0:2|30:<0.4|60:<0.4|90:0.55|120:0.6";
  EXPECT_EQ(standing_after(flat, "imwg", "g/dL"), "at-risk 0.4 0.9");
  EXPECT_EQ(standing_after(flat, "imwg", "g/dL", as_published), "progressed 0 0.5");
  EXPECT_EQ(standing_after("0:2|30:0|60:0|90:0.55|120:0.6", "imwg", "g/dL"), "progressed 0 0.5");
  EXPECT_EQ(standing_after("0:2|30:0|60:0|90:<0.6|120:<0.6", "imwg", "g/dL"), "at-risk 0 0.5");
  EXPECT_EQ(standing_after("0:9|90:<0.5|180:2|270:<0.5", "mmr", "%"), "at-risk 2 inf");
  EXPECT_EQ(standing_after("0:9|90:<0.1|180:<0.5|270:0.2", "mmr", "%"), "progressed 0.1 0.1");
}

TEST(Criteria, ChooseImwgsRuleByTheUnit) {
  const std::string urine = "0:900|30:60|60:60|90:260|120:270";
  for (const char* unit : {"mg/24 h", "mg/24h", "mg/24 hr", "MG/24 HOURS", "mg/day", "mg/d"})
    EXPECT_EQ(standing_after(urine, "imwg", unit), "progressed 60 260") << unit;
  EXPECT_EQ(standing_after("0:2|30:1|60:1|90:1.2", "imwg", "g/24 h"), "at-risk 1 1.25");
  EXPECT_EQ(standing_after("0:700|30:50|60:50|90:151|120:170", "imwg", "mg/L"),
            "progressed 50 150");
  EXPECT_EQ(standing_after("0:700|30:50|60:50|90:150|120:150", "imwg", "mg/L"), "at-risk 50 150");
  EXPECT_THAT(standing_after("0:70", "imwg", "mg/dL"), HasSubstr("--rule imwg-light-chains"));
  EXPECT_EQ(standing_after("0:8", "imwg-light-chains", "mg/dL"), "at-risk 8 18");
  EXPECT_EQ(standing_after("0:800", "imwg-serum", "mg/dL"), "at-risk 800 1300");
  EXPECT_EQ(standing_after("0:800", "imwg", "mg/L", first_reading()), "at-risk 800 5800");
}

TEST(Criteria, ChooseImwgsRuleByTheMarkersName) {
  const auto of = [](const std::string& marker_and_unit, const Changes& changes) {
    return standings_in("patient,time,value,marker,unit\nA,0,8," + marker_and_unit + "\n", changes);
  };
  const Changes imwg{{"progression.rule", "imwg"}};
  EXPECT_EQ(of("dFLC,mg/dL", imwg), "at-risk 8 18");
  EXPECT_EQ(of("Free light chain difference,mg/dL", {}), "at-risk 8 18");
  EXPECT_EQ(of("M-protein,mg/dL", imwg), "at-risk 8 508");
  EXPECT_EQ(of("M-protein,mg/24 h", imwg), "at-risk 8 208");
  EXPECT_THAT(of("Urine M protein,g/L", imwg), HasSubstr("is stated in mg/24 h"));
  EXPECT_THAT(of("CRP,mg/L", {}), HasSubstr("name the rule"));
}

TEST(Criteria, IgnoreARiseOfPsaInTheFirstTwelveWeeks) {
  EXPECT_EQ(standing_after("0:20|28:30|56:31|84:32", "psa", "ng/mL"), "at-risk 20 25");
  EXPECT_EQ(standing_after("0:20|56:31|112:32", "psa", "ng/mL"), "high-unconfirmed 20 25");
  EXPECT_EQ(standing_after("0:20|28:30|56:31|90:12", "psa", "ng/mL"), "at-risk 12 15");
  EXPECT_EQ(standing_after("0:20|28:4|85:7|106:7", "psa", "ng/mL"), "progressed 4 6");
  EXPECT_EQ(standing_after("0:20|28:30|56:31", "psa", "ng/mL", first_reading()),
            "progressed 20 25");
}

TEST(Criteria, ConfirmARiseOfPsaThreeWeeksAfterItsFirstValue) {
  const std::string rising = "0:20|100:4|200:7|210:7|220:7";
  EXPECT_EQ(standing_after(rising, "psa", "ng/mL"), "high-unconfirmed 4 6");
  EXPECT_EQ(standing_after(rising + "|221:7", "psa", "ng/mL"), "progressed 4 6");
  EXPECT_EQ(standing_after(rising + "|221:5", "psa", "ng/mL"), "at-risk 4 6");
}

TEST(Criteria, CountAnyLesionThatReturns) {
  EXPECT_EQ(standing_after("0:30|50:0|100:0", "recist", "mm"), "at-risk 0 0");
  EXPECT_EQ(standing_after("0:30|50:0|100:2", "recist", "mm"), "progressed 0 0");
  EXPECT_EQ(standing_after("0:30|50:0|100:<5", "recist", "mm"), "progressed 0 0");
  EXPECT_EQ(standing_after("0:30|50:0|100:2", "recist", "mm", first_reading()), "at-risk 0 5");
}

TEST(Criteria, CountALesionTooSmallToMeasureAsFiveMillimetres) {
  EXPECT_EQ(standing_after("0:30|50:<5|100:9", "recist", "mm"), "at-risk 5 10");
  EXPECT_EQ(standing_after("0:30|50:<5|100:9", "recist", "mm", as_published), "at-risk 5 10");
  EXPECT_EQ(standing_after("0:30|50:Too small to measure|100:NE|150:10", "recist", "mm"),
            "progressed 5 10");
  EXPECT_EQ(standing_after("0:3|50:TSTM|100:Not evaluable|150:0.9", "recist", "cm"),
            "at-risk 0.5 1");
  EXPECT_EQ(reading_of("USUBJID,TRDY,TRORRES,TRSTRESC,TRSTRESN,TRSTRESU\nA,1,3,30,30,mm\n"
                       "A,51,TOO SMALL TO MEASURE,,,\nA,61,,TOO SMALL TO MEASURE,0,mm\n"
                       "A,71,TOO SMALL TO MEASURE,3,3,mm\nA,81,NOT EVALUABLE,NOT EVALUABLE,,\n"),
            "A 0:30 50:5 60:5 70:3");
  EXPECT_THAT(reading_of("patient,time,value\nA,0,3\nA,9,too small to measure\n"),
              HasSubstr("--unit"));
}

TEST(Criteria, LetAPartialSumProveProgressionAndNothingElse) {
  const Changes recist{{"progression.rule", "recist"}, {"input.unit", "mm"}};
  const std::string listed =
      "USUBJID,PARAMCD,ADY,AVAL,LSEXP,LSASS\n"
      "A,SDIAM,1,50,\"T1, T2\",\"T2, T1\"\nA,SDIAM,51,61,\"T1, T2\",T1\n"
      "B,SDIAM,1,50,T1 T10,T1 T10\nB,SDIAM,51,9,T1 T10,T10\nB,SDIAM,101,45,T1 T10,T1 T10\n";
  EXPECT_EQ(standings_in(listed, recist), "progressed 50 60; at-risk 45 54");
  EXPECT_EQ(reading_of(listed), "A 0:50; B 0:50 100:45");
  const std::string flagged =
      "USUBJID,PARAMCD,ADY,AVAL,AVALU,ANL01FL,ANL04FL\n"
      "A,SDIAM,1,5,cm,Y,Y\nA,SDIAM,51,6.1,cm,,Y\nB,SDIAM,1,5,cm,Y,Y\nB,SDIAM,51,9,cm,,\n";
  EXPECT_EQ(standings_in(flagged, recist), "progressed 50 60; at-risk 50 60");
}

TEST(Criteria, AreSaidInWords) {
  EXPECT_THAT(describe_rule(rule_named("imwg", "g/L"), "g/L"),
              HasSubstr("lowest confirmed value from the baseline on"));
  EXPECT_THAT(describe_rule(preset("imwg", "g/L"), "g/L"), HasSubstr("counts as 0"));
  EXPECT_THAT(describe_rule(rule_named("psa", "ng/mL"), "ng/mL"),
              HasSubstr("after day 84, with 21 days or more"));
  EXPECT_THAT(describe_rule(rule_named("recist", "mm"), "mm"), HasSubstr("after a nadir of 0"));
}

TEST(Criteria, SurviveBeingSaved) {
  for (const ProgressionRule& rule :
       {rule_named("imwg", "g/L"), preset("imwg", "mg/L"), rule_named("psa", "ng/mL"),
        rule_named("recist", "cm"), rule_named("mmr", "%", first_reading())}) {
    EXPECT_EQ(rule_from_json(rule_to_json(rule)), rule);
  }
  EXPECT_NE(rule_named("imwg", "g/L"), preset("imwg", "g/L"));
  EXPECT_FALSE(rule_from_json("{}"));
}

TEST(Criteria, GiveTheSharedCasesTheirRightAnswers) {
  if (!std::filesystem::exists(shared_file("cases"))) GTEST_SKIP() << "set NADIR_SHARED";
  const auto of = [](const std::string& name, const char* rule, const char* unit,
                     Changes changes = lowest_nadir) {
    changes.insert(changes.end(), {{"progression.rule", rule}, {"input.unit", unit}});
    return standings_in(read_file(shared_file("cases/" + name + ".csv")), changes);
  };
  EXPECT_EQ(of("screening_nadir", "imwg", "g/dL"), "at-risk 2.7 3.375; at-risk 2.1 2.625");
  EXPECT_EQ(of("baseline_flag", "imwg", "g/L"), "at-risk 24 30");
  EXPECT_EQ(of("psa_flare", "psa", "ng/mL"), "at-risk 5 7; at-risk 8 10; progressed 8 10");
  EXPECT_EQ(of("psa_confirmation", "psa", "ng/mL"), "high-unconfirmed 3 5; at-risk 3 5");
  EXPECT_EQ(of("imwg_light_chains", "imwg", "mg/L"), "progressed 80 180");
  EXPECT_EQ(of("imwg_urine", "imwg", "mg/24 h"), "progressed 100 300");
  EXPECT_EQ(of("imwg_confirmed_nadir", "imwg", "g/dL", {}), "at-risk 1.4 1.9");
  EXPECT_EQ(of("imwg_below_limit", "imwg", "g/dL"), "at-risk 0.5 1");
  EXPECT_EQ(of("recist_reappearance", "recist", "mm"), "progressed 0 0");
  EXPECT_EQ(of("recist_too_small", "recist", "mm"), "at-risk 5 10");
  EXPECT_EQ(of("recist_words", "recist", "mm"), "progressed 5 10");
  EXPECT_EQ(of("recist_partial_sum", "recist", "mm"), "progressed 60 72; at-risk 62 74.4");
}

}  // namespace
}  // namespace nadir::testing
