// A table of results held in memory, for the terminal, the report, run.json or a CSV file.
#pragma once

#include <concepts>
#include <functional>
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

  double number() const { return std::get<double>(value); }
  const std::string& text() const { return std::get<std::string>(value); }
};

struct ResultTable {
  std::vector<std::string> columns;
  std::vector<std::vector<Datum>> rows;
  std::string title;    ///< in the report
  std::string caption;  ///< in the report

  std::size_t place_of(std::string_view column) const;
};

/// Takes the rows of a table that may be too long to hold.
using RowSink = std::function<void(const std::vector<Datum>& row)>;

/// Whether a number is written as an integer.
bool is_whole(double number);

/// Five significant digits: all that a figure's Monte Carlo numbers deserve, and a shorter CSV.
double significant(double value);
/// For a number that has only a float's digits: the double that is written with no more.
double as_single(double number);

/// For people: three significant digits, all the digits of a whole number, and "NA" for NaN.
std::string readable(double number);
std::string readable(const Datum& datum);
/// "1 patient", "2 patients".
std::string counted(std::size_t count, std::string_view noun);
/// "37%", "under 1%" or "over 99%": a forecast is never shown as certain.
std::string chance_text(double probability);

/// The characters in UTF-8 text.
std::size_t letter_count(std::string_view text);
/// Whether a column holds any number, and so is aligned to the right.
bool is_numeric(const ResultTable& table, std::size_t column);

/// Aligned columns, one line a row.
std::string terminal_text(const ResultTable& table);

}  // namespace nadir
