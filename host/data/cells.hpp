// The text of one cell: names, flags, and numbers as people and spreadsheets write them.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/table.hpp"

namespace nadir {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Removes the digits that start `text`, and returns them.
std::string_view take_digits(std::string_view& text);

/// Without surrounding white space, no-break and zero-width spaces included.
std::string_view trimmed(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);

/// These three fold the case of ASCII letters only.
std::string lower_case(std::string_view text);
bool same_word(std::string_view left, std::string_view right);
template <class Words = std::initializer_list<std::string_view>>
bool is_one_of(std::string_view text, const Words& words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return same_word(text, word); });
}

/// What tells one column name from another: "Patient ID" and "patient_id" give "patientid", and
/// "Time (days)" gives "time".
std::string name_key(std::string_view name);
template <class List = Names>
bool has_name(const List& names, std::string_view name) {
  return std::ranges::find(names, name_key(name), name_key) != names.end();
}

/// "g/dL" from "M protein (g/dL)" or "M protein [g/dL]"; empty if the name has no such ending.
std::string_view bracketed_ending(std::string_view name);

/// For messages: at most 60 bytes on one line; at most `most` items.
std::string shortened(std::string_view text);
std::string short_list(const std::vector<std::string>& items, std::size_t most = 20);

std::optional<bool> parse_flag(std::string_view text);

/// A number as C writes it; NaN for any other text, infinity included.
double finite_number(std::string_view text);

/// A finite number whose decimal mark is `mark`, with or without marks between thousands.
std::optional<double> parse_number(std::string_view text, DecimalMark mark);

/// Whether the text is like "1,234" or "1.234", which the two decimal marks read differently.
bool has_two_readings(std::string_view text);

/// The cell for a number that a workbook or SAS file holds in binary. It has one reading.
std::string number_cell(double number);

/// Whether a spreadsheet would run the text, so that a CSV file must guard it with an apostrophe.
/// Apostrophes already there count for nothing, so that the guard can be taken off again.
bool reads_as_formula(std::string_view text);
std::string_view without_formula_guard(std::string_view cell);

}  // namespace nadir
