// Writes CSV files row by row.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/core/result_table.hpp"
#include "host/io/output_file.hpp"

namespace nadir {

/// Numbers take the fewest digits that read back exactly, and NaN is an empty cell. Text that a
/// spreadsheet would run as a formula gains a leading apostrophe.
///
///     CsvWriter csv(result.file("scores.csv"), {"model", "rmse"});
///     csv.row("rnn", 0.19);
///     csv.close();
class CsvWriter {
 public:
  CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns);

  template <class... Values>
  void row(const Values&... values) {
    (cell(values), ...);
    end_row();
  }

  void cell(double number);
  void cell(float number);
  void cell(bool flag) { raw_cell(flag ? "true" : "false"); }
  template <std::integral Integer>
  void cell(Integer number) {
    digits_cell(static_cast<std::int64_t>(number));
  }
  void cell(std::string_view text);
  void cell(const std::string& text) { cell(std::string_view(text)); }
  void cell(const char* text) { cell(std::string_view(text)); }
  void cell(std::monostate /*nothing*/) { raw_cell(""); }
  void cell(const Datum& datum);
  /// A cell for each.
  template <class Item>
  void cell(std::span<Item> several) {
    for (const Item& item : several) cell(item);
  }
  void end_row();

  /// Must be called: it writes the last rows, and throws if the disk is full.
  void close();

 private:
  template <class Number>
  void digits_cell(Number number) {
    std::array<char, 32> digits;
    raw_cell({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
  }
  void raw_cell(std::string_view text);

  OutputFile file_;
  std::string pending_;
  std::size_t columns_;
  std::size_t cells_ = 0;
};

void write_csv(const std::filesystem::path& path, const ResultTable& table);

}  // namespace nadir
