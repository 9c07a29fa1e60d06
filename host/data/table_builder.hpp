// What the file formats share: from a stream of cells to a Table with a header, within the limits.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/data/table.hpp"

namespace nadir {

using TextRow = std::vector<std::string>;

/// The header is among this many first rows.
inline constexpr std::size_t header_search_rows = 50;

/// How like a header a row is: whether it names a patient column, then its cells that are not
/// empty.
using Likeness = std::pair<bool, std::size_t>;
Likeness header_likeness(const TextRow& row, const InputOptions& options);

/// Throws InputError if `count` is above `limit`, which is the setting limits.KEY.
void check_limit(double count, double limit, std::string_view what, std::string_view key,
                 const std::string& file);

class TableBuilder {
 public:
  /// In delimited text, a cell beyond the header means that cells have shifted. Semicolons suggest
  /// that a point may mark thousands. In a grid, cells have fixed places.
  enum class Layout { delimited, semicolons, grid };

  TableBuilder(Source source, Layout layout, const InputOptions& options);

  void reserve(std::size_t bytes, std::size_t rows);
  /// For a format that has no rows above its header.
  void set_header(TextRow names);
  void add_cell(std::string_view text);
  void end_row(std::size_t line);
  Table finish() &&;

 private:
  void choose_header();
  void end_data_row(std::size_t line);
  bool repeats_header() const;
  void settle_decimal_marks();

  const InputOptions& options_;
  Layout layout_;
  Table table_;
  std::size_t most_rows_;
  std::size_t width_ = 0;  // 0 until the header is known
  std::size_t cells_in_row_ = 0;
  std::string beyond_header_;  // the first such cell of this row
  std::size_t rows_beyond_header_ = 0;
  std::size_t repeated_headers_ = 0;
  TextRow current_row_;
  std::vector<TextRow> first_rows_;
  std::vector<std::size_t> first_lines_;
};

// One reader for each file format. `bytes` is the whole file.
Table read_delimited(std::string bytes, Source source, const InputOptions& options);
Table read_workbook(const Source& source, const InputOptions& options, const std::string& wanted,
                    std::string_view sheet_option);

enum class SasFormat { transport, data_set };
Table read_sas(SasFormat format, Source source, const InputOptions& options);

/// Throws InputError, naming the row, where `bytes` are not text in this encoding.
std::string to_utf8(std::string bytes, const std::string& encoding, const std::string& file);

}  // namespace nadir
