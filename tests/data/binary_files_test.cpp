// Workbooks and SAS files.
#include "tests/data/binary_files.hpp"

#include "host/data/units.hpp"

namespace nadir::testing {
namespace {

using ::testing::HasSubstr;

TEST(Workbooks, ReadAsTheyAreShown) {
  const Cohort cohort = cohort_from(zipped(sample_workbook()), {{"input.decimal", "comma"}});
  EXPECT_EQ(cohort_text(cohort), "007 1:1.234 31:<0.1");
  EXPECT_EQ(cohort.unit, "%");
  EXPECT_EQ(cohort.patients[0].visits[1].row, 5);
  EXPECT_EQ(iso_date(cohort.patients[0].start_date.value_or(0)), "2021-01-01");
}

TEST(Workbooks, MayCountDatesFrom1904) {
  WorkbookParts parts = sample_workbook();
  std::string& book = parts["xl/workbook.xml"];
  book.replace(book.find("\"0\""), 3, "\"1\"");
  EXPECT_EQ(iso_date(cohort_from(zipped(parts)).patients[0].start_date.value_or(0)), "2025-01-02");
}

TEST(Workbooks, WithTwoSheetsOfPatientsNeedOneNamed) {
  WorkbookParts parts = sample_workbook();
  parts["xl/about.xml"] = parts["xl/data.xml"];
  EXPECT_THAT(reading_of(zipped(parts)), HasSubstr("About, Data; name one of them with --sheet"));
  EXPECT_EQ(reading_of(zipped(parts), {{"input.sheet", "data"}}), "007 1:1.234 31:<0.1");
}

TEST(Workbooks, ThatAreDamagedOrUnpackTooLargeAreRefused) {
  WorkbookParts parts = sample_workbook();
  EXPECT_THAT(reading_of(zipped(parts).substr(0, 500)), HasSubstr("is damaged"));
  parts["xl/data.xml"].append(2'000'000, ' ');
  EXPECT_THAT(reading_of(zipped(parts), {{"limits.workbook_mb", "1"}}),
              HasSubstr("MB when unpacked"));
}

TEST(SasFiles, WithTwoDataSetsAreRefused) {
  const std::string bytes = sample_sas_file(readstat_begin_writing_xport);
  EXPECT_THAT(reading_of(bytes + bytes.substr(240)), HasSubstr("several data sets"));
}

TEST(SasFiles, CountDatesFrom1960) {
  for (auto* begin : {readstat_begin_writing_xport, readstat_begin_writing_sas7bdat}) {
    const std::string bytes = sample_sas_file(begin);
    const Cohort cohort = cohort_from(bytes);
    EXPECT_EQ(cohort_text(cohort), "007 1:1.234");
    EXPECT_EQ(iso_date(cohort.patients[0].start_date.value_or(0)), "1961-01-01");
    EXPECT_EQ(cohort.left_out.size(), 1);
    EXPECT_THAT(reading_of(bytes.substr(0, bytes.size() - 30)), HasSubstr("again"));
  }
}

}  // namespace
}  // namespace nadir::testing
