#include "host/data/table_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/large_buffers.hpp"

namespace nadir {
namespace {

/// What a column's numbers show of their decimal mark.
struct MarkEvidence {
  bool point = false;           // as in 0.25
  bool comma = false;           // as in 0,25
  bool doubtful_comma = false;  // as in 1,234

  void add(std::string_view cell) {
    const auto is_news = [&](char letter) {
      return (letter == '.' && !point) || (letter == ',' && !comma);
    };
    if (std::none_of(cell.begin(), cell.end(), is_news)) return;
    if (cell.starts_with('<')) cell = trimmed(cell.substr(1));
    if (cell.ends_with('%')) cell = trimmed(cell.substr(0, cell.size() - 1));

    if (has_two_readings(cell)) {
      doubtful_comma = doubtful_comma || cell.find(',') != std::string_view::npos;
    } else {
      point = point || parse_number(cell, DecimalMark::point);
      comma = comma || parse_number(cell, DecimalMark::comma);
    }
  }

  bool any() const { return point || comma; }

  DecimalMark mark() const {
    if (point == comma) return DecimalMark::unknown;
    return point ? DecimalMark::point : DecimalMark::comma;
  }
};

/// Whether a cell that starts or ends so has no space or quote to lose there.
bool is_bare_end(char letter) { return static_cast<signed char>(letter) > '\''; }

/// Exporters write ="007" to keep the zeros, and '=1+1 to keep text from running as a formula.
std::string_view without_text_formula(std::string_view cell) {
  if (cell.starts_with('\'')) return without_formula_guard(cell);
  const bool wrapped = cell.size() >= 3 && cell.starts_with("=\"") && cell.ends_with('"');
  return wrapped ? trimmed(cell.substr(2, cell.size() - 3)) : cell;
}

}  // namespace

Likeness header_likeness(const TextRow& row, const InputOptions& options) {
  std::vector<std::string> keys;
  for (const std::string_view name : column_names::patient) keys.push_back(name_key(name));
  for (const std::string& name : {options.patient, options.patients_id}) {
    if (!name.empty()) keys.push_back(name_key(name));
  }
  const auto names_patients = [&](const std::string& cell) {
    return !cell.empty() && std::ranges::count(keys, name_key(cell)) > 0;
  };
  const std::size_t filled = row.size() - std::ranges::count(row, "");
  return {filled > 1 && std::ranges::any_of(row, names_patients), filled};
}

void check_limit(double count, double limit, std::string_view what, std::string_view key,
                 const std::string& file) {
  if (count <= limit) return;
  throw InputError(fmt::format("{} has more than {:.0f} {}; give a part of it, or raise limits.{}.",
                               file, limit, what, key));
}

TableBuilder::TableBuilder(Source source, Layout layout, const InputOptions& options)
    : options_(options), layout_(layout), most_rows_(options.limits.rows) {
  table_.source_ = std::move(source);
  table_.starts_.push_back(0);
}

void TableBuilder::reserve(std::size_t bytes, std::size_t rows) {
  reserve_large(table_.text_, bytes);
  reserve_large(table_.rows_, rows);
  reserve_large(table_.starts_, bytes / 2);
}

void TableBuilder::set_header(TextRow names) {
  while (!names.empty() && names.back().empty()) names.pop_back();
  check_limit(static_cast<double>(names.size()), options_.limits.columns, "columns", "columns",
              table_.file());
  width_ = names.size();
  for (const std::string& name : names) table_.keys_.push_back(name_key(name));
  table_.columns_ = std::move(names);
  const auto most_cells = static_cast<std::size_t>(options_.limits.cells);
  most_rows_ = std::min(most_rows_, most_cells / std::max<std::size_t>(width_, 1));
}

void TableBuilder::add_cell(std::string_view text) {
  if (!text.empty() && !(is_bare_end(text.front()) && is_bare_end(text.back()))) {
    text = without_text_formula(trimmed(text));
  }
  if (width_ == 0) {
    if (std::ssize(current_row_) <= options_.limits.columns) current_row_.emplace_back(text);
  } else if (++cells_in_row_ <= width_) {
    table_.text_.append(text);
    table_.starts_.push_back(static_cast<std::uint32_t>(table_.text_.size()));
  } else if (beyond_header_.empty()) {
    beyond_header_ = text;
  }
}

void TableBuilder::end_row(std::size_t line) {
  if (width_ > 0) return end_data_row(line);
  if (!std::ranges::all_of(current_row_, std::ranges::empty)) {
    first_rows_.push_back(std::move(current_row_));
    first_lines_.push_back(line);
  }
  current_row_.clear();
  if (first_rows_.size() == header_search_rows) choose_header();
}

void TableBuilder::choose_header() {
  if (first_rows_.empty()) return;
  std::vector<Likeness> scores;
  for (const TextRow& row : first_rows_) scores.push_back(header_likeness(row, options_));
  const std::size_t header = std::ranges::max_element(scores) - scores.begin();
  set_header(first_rows_[header]);
  if (header > 0)
    table_.note(fmt::format("The header is row {}; the rows above it are passed over.",
                            first_lines_[header]));
  for (std::size_t row = header + 1; row < first_rows_.size(); ++row) {
    for (const std::string& cell : first_rows_[row]) add_cell(cell);
    end_data_row(first_lines_[row]);
  }
}

bool TableBuilder::repeats_header() const {
  for (std::size_t column = width_; column-- > 0;) {
    if (table_.cell(table_.rows() - 1, column) != table_.columns_[column]) return false;
  }
  return true;
}

void TableBuilder::end_data_row(std::size_t line) {
  if (!beyond_header_.empty()) {
    if (layout_ != Layout::grid) {
      throw InputError(fmt::format(
          "{}, row {}: '{}' lies beyond the header's {} columns; put quotes around any cell that "
          "holds the separator, such as a decimal comma, or name the extra column.",
          table_.file(), line, shortened(beyond_header_), width_));
    }
    ++rows_beyond_header_;
    beyond_header_.clear();
  }
  auto& starts = table_.starts_;
  const std::size_t first_cell = table_.rows() * width_;
  cells_in_row_ = 0;
  if (table_.text_.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw InputError(table_.file() + " holds more than 4 GiB of text; give a part of it.");
  }
  if (starts.back() == starts[first_cell]) return starts.resize(first_cell + 1);
  starts.resize(first_cell + width_ + 1, starts.back());
  table_.rows_.push_back(
      {static_cast<std::uint32_t>(first_cell), static_cast<std::uint32_t>(line)});
  if (repeats_header()) {
    ++repeated_headers_;
    table_.rows_.pop_back();
    table_.text_.resize(starts[first_cell]);
    starts.resize(first_cell + 1);
  } else if (table_.rows() > most_rows_) {
    const auto rows = static_cast<double>(table_.rows());
    check_limit(rows, options_.limits.rows, "rows", "rows", table_.file());
    check_limit(rows * static_cast<double>(width_), options_.limits.cells, "cells", "cells",
                table_.file());
  }
}

void TableBuilder::settle_decimal_marks() {
  auto& marks = table_.decimal_marks_;
  if (options_.decimal != DecimalMark::unknown) return marks.assign(width_, options_.decimal);
  marks.assign(width_, DecimalMark::point);
  if (layout_ != Layout::semicolons && table_.text_.find(',') == std::string::npos) return;

  std::vector<MarkEvidence> columns(width_);
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    for (std::size_t column = 0; column < width_; ++column)
      columns[column].add(table_.cell(row, column));
  }
  MarkEvidence whole;
  for (const MarkEvidence& column : columns) {
    whole.point = whole.point || column.point;
    whole.comma = whole.comma || column.comma;
  }
  for (std::size_t column = 0; column < width_; ++column) {
    if (columns[column].any()) {
      marks[column] = columns[column].mark();
    } else if (layout_ == Layout::semicolons || columns[column].doubtful_comma) {
      marks[column] = whole.mark();
    } else if (whole.mark() == DecimalMark::comma) {
      marks[column] = DecimalMark::unknown;
    }
  }
  if (whole.comma) table_.note("Numbers have decimal commas.");
}

Table TableBuilder::finish() && {
  if (width_ == 0) choose_header();
  settle_decimal_marks();
  if (repeated_headers_ > 0) {
    table_.note(fmt::format("Repeats of the header, passed over: {}.", repeated_headers_));
  }
  if (rows_beyond_header_ > 0) {
    table_.note(
        fmt::format("Rows with cells beyond the last named column, which are passed over: {}.",
                    rows_beyond_header_));
  }
  return std::move(table_);
}

Table make_table(std::string name, const std::vector<TextRow>& rows, const InputOptions& options) {
  TableBuilder builder({std::move(name)}, TableBuilder::Layout::grid, options);
  if (!rows.empty()) builder.set_header(rows.front());
  for (std::size_t row = 1; row < rows.size(); ++row) {
    for (const std::string& cell : rows[row]) builder.add_cell(cell);
    builder.end_row(row + 1);
  }
  Table table = std::move(builder).finish();
  if (table.rows() == 0) throw InputError(table.file() + " has no rows of data; give some.");
  return table;
}

}  // namespace nadir
