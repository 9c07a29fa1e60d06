// A table of results held in memory, for the terminal, the report, run.json or a CSV file.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace nadir {

/// Nothing, a flag, a number or text.
struct Datum {
  std::variant<std::monostate, bool, double, std::string> value;

  Datum() = default;
  Datum(bool flag) : value(flag) {}
  template <class Number>
    requires(std::integral<Number> || std::floating_point<Number>)
  Datum(Number number) : value(static_cast<double>(number)) {}
  Datum(std::string text) : value(std::move(text)) {}
  Datum(std::string_view text) : value(std::string(text)) {}
  Datum(const char* text) : value(std::string(text)) {}
};

struct ResultTable {
  std::vector<std::string> columns;
  std::vector<std::vector<Datum>> rows;
  std::string title;    ///< in the report
  std::string caption;  ///< in the report
};

/// Whether a number is written as an integer.
bool is_whole(double number);

/// Five significant digits: all that a figure's Monte Carlo numbers deserve, and a shorter CSV.
double significant(double value);

/// For people: three significant digits, all the digits of a whole number, and "NA" for NaN.
std::string readable(double number);
std::string readable(const Datum& datum);
/// "1 patient", "2 patients".
std::string counted(std::size_t count, std::string_view noun);

/// The characters in UTF-8 text.
std::size_t letter_count(std::string_view text);
/// Whether a column holds any number, and so is aligned to the right.
bool is_numeric(const ResultTable& table, std::size_t column);

/// Aligned columns, one line a row.
std::string terminal_text(const ResultTable& table);

}  // namespace nadir
