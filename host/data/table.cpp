#include "host/data/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"

namespace nadir {
namespace {

/// Whether a cell is the value that a condition names: "1.0" is 1, and "NA" is empty.
bool cell_matches(std::string_view cell, std::string_view wanted) {
  if (same_word(cell, wanted) || (wanted.empty() && is_missing(cell))) return true;
  if (cell.find('.') == std::string_view::npos) return false;  // the id 007 is not 7
  const auto number = parse_number(cell, DecimalMark::point);
  return number && number == parse_number(wanted, DecimalMark::point);
}

}  // namespace

std::optional<std::size_t> Table::find(const Names& names) const {
  for (const std::string_view name : names) {
    const std::string key = name_key(name);
    std::vector<std::size_t> found;
    for (std::size_t column = 0; column < keys_.size(); ++column) {
      if (keys_[column] == key && !columns_[column].empty()) found.push_back(column);
    }
    if (found.empty()) continue;
    if (found.size() == 1) return found.front();
    const auto spelt_so = [&](std::size_t column) { return same_word(columns_[column], name); };
    if (std::ranges::count_if(found, spelt_so) == 1) {
      return *std::ranges::find_if(found, spelt_so);
    }
    throw InputError(fmt::format(
        "{}: columns {} ('{}') and {} ('{}') have the same name; rename one.", file(), found[0] + 1,
        shortened(columns_[found[0]]), found[1] + 1, shortened(columns_[found[1]])));
  }
  return std::nullopt;
}

std::size_t Table::require(const Names& names, std::string_view remedy) const {
  if (const auto column = find(names)) return *column;
  throw InputError(fmt::format("{}: there is no column '{}' among {}; {}.", file(), names.front(),
                               short_list(columns_), remedy));
}

std::optional<double> Table::as_number(std::string_view text, std::size_t row,
                                       std::size_t column) const {
  if (text.ends_with('%')) text = trimmed(text.substr(0, text.size() - 1));
  const DecimalMark mark = decimal_marks_[column];
  if (mark == DecimalMark::unknown && has_two_readings(text)) {
    refuse(row, column,
           "is ambiguous, as its mark may be for decimals or for thousands; give "
           "--decimal point or --decimal comma");
  }
  const bool comma = mark == DecimalMark::comma;
  const auto number = parse_number(text, comma ? DecimalMark::comma : DecimalMark::point);
  return number ? number : parse_number(text, comma ? DecimalMark::point : DecimalMark::comma);
}

double Table::plain_number(std::size_t row, std::size_t column) const {
  std::string_view text = cell(row, column);
  std::array<char, 32> with_point;
  if (decimal_marks_[column] != DecimalMark::point) {
    if (decimal_marks_[column] == DecimalMark::unknown || text.size() > with_point.size())
      return NAN;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '.') return NAN;
      with_point[at] = text[at] == ',' ? '.' : text[at];
    }
    text = {with_point.data(), text.size()};
  }
  return finite_number(text);
}

std::optional<double> Table::number(std::size_t row, std::size_t column) const {
  if (const double plain = plain_number(row, column); !std::isnan(plain)) return plain;
  const std::string_view text = cell(row, column);
  if (is_missing(text)) return std::nullopt;
  const auto value = as_number(text, row, column);
  if (!value) refuse(row, column, "is not a number; correct it, or leave the cell empty");
  return value;
}

std::optional<bool> Table::flag(std::size_t row, std::size_t column) const {
  const std::string_view text = cell(row, column);
  if (is_missing(text)) return std::nullopt;
  const auto value = parse_flag(text);
  if (!value) refuse(row, column, "is neither yes nor no; write 1 or 0");
  return value;
}

void Table::refuse(std::size_t row, std::size_t column, std::string_view problem_and_remedy) const {
  throw InputError(fmt::format("{}, row {}, column '{}': '{}' {}{}", file(), line(row),
                               shortened(columns_[column]), shortened(cell(row, column)),
                               problem_and_remedy, problem_and_remedy.ends_with('.') ? "" : "."));
}

void Table::select(const std::vector<std::string>& conditions) {
  for (const std::string_view condition : conditions) {
    const std::size_t equals = condition.find('=');
    if (equals == std::string_view::npos || equals == 0) {
      throw InputError(fmt::format(
          "'{}' is not a condition on rows; write COLUMN=A, COLUMN=A|B or COLUMN!=A.", condition));
    }
    const bool negated = condition[equals - 1] == '!';
    const std::size_t column = require({trimmed(condition.substr(0, equals - (negated ? 1 : 0)))},
                                       fmt::format("correct the condition {}", condition));
    const std::vector<std::string_view> values = split(condition.substr(equals + 1), '|');
    std::vector<Row> kept;
    for (std::size_t row = 0; row < rows(); ++row) {
      const auto matches = [&](std::string_view value) {
        return cell_matches(cell(row, column), value);
      };
      if (std::ranges::any_of(values, matches) != negated) kept.push_back(rows_[row]);
    }
    if (kept.empty()) {
      refuse(0, column,
             fmt::format("does not meet {}, nor does any other row; correct the condition",
                         condition));
    }
    if (all_rows_.empty()) notes_of_all_rows_ = source_.notes.size();
    note(fmt::format("Rows with {}: {} of {}.", condition, kept.size(), rows()));
    rows_.swap(kept);
    if (all_rows_.empty()) all_rows_ = std::move(kept);
  }
}

Table Table::unselected() const {
  Table whole = *this;
  if (all_rows_.empty()) return whole;
  whole.rows_ = std::exchange(whole.all_rows_, {});
  whole.source_.notes.resize(notes_of_all_rows_);
  return whole;
}

}  // namespace nadir
