// CSV files read back exactly, and text stays text in a spreadsheet.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "host/core/random.hpp"
#include "host/data/cells.hpp"
#include "host/io/csv_writer.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

std::string written_cell(const Datum& datum) {
  const testing::Scratch scratch;
  write_csv(scratch / "t.csv", {{"x"}, {{datum}}});
  const std::string text = testing::read_file(scratch / "t.csv");
  return text.substr(2, text.size() - 3);
}

TEST(Csv, OrdinaryIdsAreUnchanged) {
  for (const char* id : {"007", "A-3", "-3", "1e5", "Zoë", "O'Neil", "<script>"})
    EXPECT_EQ(written_cell(id), id);
}

TEST(Csv, FormulasAreGuardedAndTheGuardComesOff) {
  for (const std::string text : {"=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1", "'=1"}) {
    EXPECT_EQ(written_cell(text), "'" + text);
    EXPECT_EQ(without_formula_guard("'" + text), text);
  }
  EXPECT_EQ(without_formula_guard("'t Hooft"), "'t Hooft");
}

TEST(Csv, SeparatorsAndQuotesAreQuoted) {
  EXPECT_EQ(written_cell("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
  EXPECT_EQ(written_cell("=a;b"), "\"'=a;b\"");
}

TEST(Csv, SpecialNumbersAreWrittenAsRAndPandasReadThem) {
  EXPECT_EQ(written_cell(NAN), "");
  EXPECT_EQ(written_cell(-HUGE_VAL), "-Inf");
  EXPECT_EQ(written_cell(100000.0), "100000");
  EXPECT_EQ(written_cell(true), "true");
}

TEST(Csv, EveryNumberReadsBackExactly) {
  const testing::Scratch scratch;
  Random random(1, {});
  std::vector<double> numbers;
  CsvWriter csv(scratch / "t.csv", {"x"});
  while (numbers.size() < 10000) {
    const auto number = std::bit_cast<double>(random());
    if (std::isnormal(number)) csv.row(numbers.emplace_back(number));
  }
  csv.close();
  std::ifstream file(scratch / "t.csv");
  std::string line;
  std::getline(file, line);
  for (const double number : numbers) {
    ASSERT_TRUE(std::getline(file, line));
    ASSERT_EQ(std::stod(line), number);
  }
}

TEST(TerminalTable, AlignsNumbersRightAndCountsLettersNotBytes) {
  EXPECT_EQ(terminal_text({{"id", "mean"}, {{"Zoë", 0.5}, {"P1", 1234.56}, {"P2", NAN}}}),
            "id    mean\nZoë  0.500\nP1    1235\nP2      NA\n");
}

}  // namespace
}  // namespace nadir
