// A user's table, whatever its file format, as text cells that know where they came from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/data/input.hpp"

namespace nadir {

/// Column names, the preferred one first. Case, spaces and punctuation do not matter.
using Names = std::vector<std::string_view>;

/// Cells are UTF-8 without surrounding space. The dates of workbooks and SAS files are ISO 8601.
/// Rows count from 0 and leave out the header, anything above it, and empty rows.
class Table {
 public:
  const std::string& file() const { return source_.file; }
  const Source& source() const { return source_; }
  const std::vector<std::string>& columns() const { return columns_; }
  std::size_t rows() const { return rows_.size(); }

  std::string_view cell(std::size_t row, std::size_t column) const {
    const std::size_t index = rows_[row].first_cell + column;
    return {text_.data() + starts_[index], starts_[index + 1] - starts_[index]};
  }

  /// The row's number as a spreadsheet shows it.
  std::size_t line(std::size_t row) const { return rows_[row].line; }

  /// The column with the first of `names` that the table has. Refuses a name that two share.
  std::optional<std::size_t> find(const Names& names) const;
  /// As `find`, but throws InputError, with the table's columns and `remedy`, if there is none.
  std::size_t require(const Names& names, std::string_view remedy) const;

  /// Empty for a missing value ("", "NA", "."). Throws InputError for any other text.
  std::optional<double> number(std::size_t row, std::size_t column) const;
  /// The quick way for the usual cell: its number if it is written plainly, and otherwise NaN.
  double plain_number(std::size_t row, std::size_t column) const;
  /// `text`, which is part or all of that cell, as a finite number; empty if it is not one.
  std::optional<double> as_number(std::string_view text, std::size_t row, std::size_t column) const;
  /// 1, true, yes or y, and their opposites. Empty for a missing value.
  std::optional<bool> flag(std::size_t row, std::size_t column) const;

  /// Throws InputError: "FILE, row 7, column 'time': 'CELL' " and then `problem_and_remedy`.
  [[noreturn]] void refuse(std::size_t row, std::size_t column,
                           std::string_view problem_and_remedy) const;

  /// Keeps the rows that meet every condition, each COLUMN=A, COLUMN=A|B or COLUMN!=A.
  void select(const std::vector<std::string>& conditions);

  /// A copy with the rows that `select` took out.
  Table unselected() const;

  void note(std::string fact) { source_.notes.push_back(std::move(fact)); }

 private:
  friend class TableBuilder;

  struct Row {
    std::uint32_t first_cell;
    std::uint32_t line;
  };

  Source source_;
  std::vector<std::string> columns_;
  std::vector<std::string> keys_;  // the columns' names, by name_key
  std::vector<Row> rows_;
  std::vector<Row> all_rows_;  // empty until rows are selected
  std::size_t notes_of_all_rows_ = 0;
  std::string text_;
  std::vector<std::uint32_t> starts_;
  std::vector<DecimalMark> decimal_marks_;  // of each column
};

/// Reads CSV, TSV, .xlsx, .xpt or .sas7bdat. The header is the first row that names a patient
/// column, else the first of the widest rows. A message asks for a sheet by `sheet_option`.
Table read_table(const TableFile& file, const InputOptions& options = {},
                 std::string_view sheet_option = "--sheet");

/// From cells in memory; the first row is the header. Messages call the table `name`.
Table make_table(std::string name, const std::vector<std::vector<std::string>>& rows,
                 const InputOptions& options = {});

/// The column of patient ids: the one that `options` names, else one of the usual names.
std::size_t patient_column(const Table& table, const InputOptions& options);

/// Whether the column's first value is a calendar date.
bool holds_dates(const Table& table, std::size_t column);

/// A column of calendar dates in whole days since 1970-01-01, with NaN for missing ones. Whether
/// 03/04 is in March or April comes from the column's other dates or `given`, never a
/// guess.
std::vector<double> read_dates(const Table& table, std::size_t column, DateOrder given);

/// "", "NA", "N/A", "NaN", "null", "." and the like.
bool is_missing(std::string_view cell);

}  // namespace nadir
