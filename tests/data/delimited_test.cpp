// CSV and TSV as people and spreadsheets save them.
#include "host/core/random.hpp"
#include "host/data/cells.hpp"
#include "tests/data/reading.hpp"

namespace nadir::testing {
namespace {

using ::testing::HasSubstr;

TEST(Delimited, EveryUsualWayOfSavingATableReadsAlike) {
  for (const char* text : {"patient,time,value\nA 1,0,3.5\nA 1,1028,0.25\n",
                           "\ufeffpatient,time,value\r\nA 1,0,3.5\r\nA 1,1028,0.25",
                           "patient,time,value\rA 1,0,3.5\rA 1,1028,0.25\r",
                           "sep=;\nPatient ID;TIME;Value\nA 1;0;3,5\n;;\n\nA 1;1.028;0,25\n",
                           "patient\ttime\tvalue\t\nA 1\t0\t3.5\t\nA\u00a01\t1 028\t.25\t\n",
                           "Trial \"X\", export, of, 2021\n\n patient , time , value \n A 1 , +0 , "
                           "3.5e0\n\"A 1\",\"1,028\",0.25\n",
                           "patient,time,value\nA 1,0,\"3,5\"\npatient,time,value\nA "
                           "1,1028,\"0,25\"\nTotal,1028,\"3,75\"\n",
                           "\"\",\"patient\",\"time\",\"value\",note\n1,A 1,0,3.5,2\" wide\n2,A "
                           "1,1028,0.25,\"a,\nb\"\n",
                           "#ID   TIME  DV\n\"A 1\"  0   3.5\n\"A 1\" 1028 0.25\n"}) {
    EXPECT_EQ(reading_of(text), "A 1 0:3.5 1028:0.25") << text;
  }
}

TEST(Delimited, ANumberWithTwoReadingsNeedsEvidenceOrASetting) {
  const std::string text = "patient;time;value\nA;0;1,234\n";
  EXPECT_THAT(reading_of(text), HasSubstr("row 2, column 'value': '1,234' is ambiguous"));
  EXPECT_THAT(reading_of("patient;time;value\nA;1.234;1\n"), HasSubstr("--decimal"));
  EXPECT_EQ(reading_of(text, {{"input.decimal", "point"}}), "A 0:1234");
  EXPECT_EQ(reading_of(text + "A;7;0,5\n"), "A 0:1.234 7:0.5");
  EXPECT_EQ(reading_of("patient,time,value,lesions\nA,0,1.234,x\n"), "A 0:1.234");
}

TEST(Delimited, ShiftedCellsAndOpenQuotesAreRefusedWithTheirRow) {
  EXPECT_THAT(reading_of("patient,time,value\r\n\r\nA,0,1\r\nA,7,1,5\r\n"),
              HasSubstr("row 4: '5' lies beyond"));
  EXPECT_THAT(reading_of("patient,time,value,note\nA,0,1,\"open\nA,7,1,\"shut\"\n"),
              HasSubstr("row 2: a cell opens with a quote"));
  EXPECT_THAT(reading_of("patient,time,value\nA,0,\"1\n"),
              HasSubstr("row 2: a cell opens with a quote"));
  EXPECT_THAT(reading_of("patient,time,value,Value\nA,0,1,2\n"), HasSubstr("have the same name"));
}

TEST(Delimited, TextIsUtf8UnlessAnotherEncodingIsNamed) {
  const std::string latin = "patient,time,value\nZo\xeb,0,1\n";
  EXPECT_THAT(reading_of(latin), HasSubstr("row 2: the text is not UTF-8"));
  EXPECT_EQ(reading_of(latin, {{"input.encoding", "windows-1252"}}), "Zo\u00eb 0:1");
  std::string wide = "\xff\xfe";
  for (const char letter : latin) wide += {letter, '\0'};
  EXPECT_THAT(reading_of(wide), HasSubstr("--encoding"));
  EXPECT_EQ(reading_of(wide, {{"input.encoding", "UTF-16"}}), "Zo\u00eb 0:1");
}

TEST(Delimited, InputPastALimitIsRefused) {
  const std::string text = "patient,time,value\nA,0,1\nB,0,1\nC,0,1\n";
  EXPECT_THAT(reading_of(text, {{"limits.rows", "2"}}), HasSubstr("more than 2 rows"));
  EXPECT_THAT(reading_of(text, {{"limits.patients", "2"}}), HasSubstr("more than 2 patients"));
  EXPECT_THAT(reading_of(text, {{"limits.columns", "2"}}), HasSubstr("more than 2 columns"));
  EXPECT_THAT(reading_of(text, {{"limits.cells", "8"}}), HasSubstr("more than 8 cells"));
  EXPECT_THAT(reading_of(text, {{"limits.file_mb", "1e-5"}}), HasSubstr("limits.file_mb"));
  EXPECT_EQ(reading_of(text, {{"limits.rows", "3"}}), "A 0:1; B 0:1; C 0:1");
}

TEST(Numbers, AnyNumberReadsBackWithEitherDecimalMark) {
  Random random(1, {});
  for (int trial = 0; trial < 20000; ++trial) {
    const double scale = std::pow(10.0, static_cast<double>(random.index(8)));
    const double number =
        trial % 2 == 0 ? std::round(random.normal() * 1e5) / scale : std::exp(50 * random.normal());
    std::string text = number_cell(number);
    ASSERT_FALSE(has_two_readings(text)) << text;
    ASSERT_EQ(parse_number(text, DecimalMark::point), number) << text;
    std::replace(text.begin(), text.end(), '.', ',');
    ASSERT_EQ(parse_number(text, DecimalMark::comma), number) << text;
  }
}

TEST(Numbers, NearMissesAreNotNumbers) {
  for (const char* text : {"", "-", "1,23", "1,2345", "1.2.3", "0x10", "inf", "nan", "1e999", "1e",
                           "--1", "1 2", "12a"}) {
    EXPECT_FALSE(parse_number(text, DecimalMark::point)) << text;
  }
  EXPECT_EQ(parse_number("\u22121'234'567.5", DecimalMark::point), -1234567.5);
}

}  // namespace
}  // namespace nadir::testing
