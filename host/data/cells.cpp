#include "host/data/cells.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace nadir {
namespace {

/// No-break, narrow no-break, thin, zero-width and ideographic spaces, and the byte-order mark.
constexpr std::array<std::string_view, 6> wide_spaces{"\u00a0", "\u202f", "\u2009",
                                                      "\u200b", "\u3000", "\ufeff"};

char lower_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }
bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

std::size_t leading_space(std::string_view text) {
  if (text.empty()) return 0;
  if (is_ascii(text.front())) return is_blank(text.front()) ? 1 : 0;
  for (const std::string_view space : wide_spaces) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

std::size_t trailing_space(std::string_view text) {
  if (text.empty()) return 0;
  if (is_ascii(text.back())) return is_blank(text.back()) ? 1 : 0;
  for (const std::string_view space : wide_spaces) {
    if (text.ends_with(space)) return space.size();
  }
  return 0;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Removes a sign, and returns whether it was a hyphen, a minus sign or an en dash.
bool take_minus(std::string_view& text) {
  if (take_prefix(text, "+")) return false;
  return take_prefix(text, "-") || take_prefix(text, "\u2212") || take_prefix(text, "\u2013");
}

bool take_thousands_mark(std::string_view& text, DecimalMark mark) {
  if (const std::size_t space = leading_space(text); space > 0) {
    text.remove_prefix(space);
    return true;
  }
  return take_prefix(text, mark == DecimalMark::comma ? "." : ",") || take_prefix(text, "'") ||
         take_prefix(text, "\u2019");
}

bool can_lead_thousands(std::string_view digits) {
  return !digits.empty() && digits.size() <= 3 && digits.front() != '0';
}

}  // namespace

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::string_view trimmed(std::string_view text) {
  while (const std::size_t space = leading_space(text)) text.remove_prefix(space);
  while (const std::size_t space = trailing_space(text)) text.remove_suffix(space);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.push_back(trimmed(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = lower_letter(letter);
  return lower;
}

bool same_word(std::string_view left, std::string_view right) {
  const auto lower = [](char letter) { return lower_letter(letter); };
  return std::ranges::equal(left, right, {}, lower, lower);
}

bool is_missing(std::string_view cell) {
  if (cell.empty()) return true;
  return !is_digit(cell.front()) && !is_digit(cell.back()) &&
         is_one_of(cell, {"NA", ".", "N/A", "n.a.", "#N/A", "<NA>", "NaN", "NaT", "null", "\\N",
                          "-", "--", "\u2013", "\u2014", "?", "missing", "not done"});
}

std::string_view bracketed_ending(std::string_view name) {
  if (!name.ends_with(')') && !name.ends_with(']')) return {};
  const std::size_t open = name.find_last_of("([");
  if (open == std::string_view::npos || open == 0) return {};
  return trimmed(name.substr(open + 1, name.size() - open - 2));
}

std::string name_key(std::string_view name) {
  if (!bracketed_ending(name).empty()) name = name.substr(0, name.find_last_of("(["));
  std::string key;
  while (!(name = trimmed(name)).empty()) {
    const char letter = lower_letter(name.front());
    if (!is_ascii(letter) || is_digit(letter) || (letter >= 'a' && letter <= 'z')) key += letter;
    name.remove_prefix(1);
  }
  return key;
}

std::string shortened(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  const auto continues_a_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (size > 0 && size < text.size() && continues_a_character(text[size])) --size;
  std::string shown(text.substr(0, size));
  std::replace_if(shown.begin(), shown.end(), is_blank, ' ');
  return size < text.size() ? shown + "..." : shown;
}

std::string short_list(const std::vector<std::string>& items, std::size_t most) {
  std::string list;
  for (std::size_t item = 0; item < std::min(items.size(), most); ++item) {
    list += (item > 0 ? ", " : "") + shortened(items[item]);
  }
  if (items.size() > most) list += " and " + std::to_string(items.size() - most) + " more";
  return list;
}

std::optional<bool> parse_flag(std::string_view text) {
  if (is_one_of(text, {"0", "false", "no", "n", "f"})) return false;
  if (is_one_of(text, {"1", "true", "yes", "y", "t"})) return true;
  for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
    const std::optional<double> number = parse_number(text, mark);
    if (number == 0.0 || number == 1.0) return number == 1.0;
  }
  return std::nullopt;
}

double finite_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole_text = error == std::errc() && end == text.data() + text.size();
  return whole_text && std::isfinite(number) ? number : NAN;
}

std::optional<double> parse_number(std::string_view text, DecimalMark mark) {
  if (mark == DecimalMark::point) {
    if (const double number = finite_number(text); !std::isnan(number)) return number;
  }
  std::string plain = take_minus(text) ? "-" : "";
  const std::string_view leading = take_digits(text);
  plain += leading;
  while (can_lead_thousands(leading) && take_thousands_mark(text, mark)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (take_prefix(text, mark == DecimalMark::comma ? "," : ".")) {
    plain += '.';
    plain += take_digits(text);
  }
  if (!text.empty() && lower_letter(text.front()) != 'e') return std::nullopt;
  const double number = finite_number(plain.append(text));
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

bool has_two_readings(std::string_view text) {
  if (text.size() < 5 || (text[text.size() - 4] != '.' && text[text.size() - 4] != ','))
    return false;
  take_minus(text);
  if (!can_lead_thousands(take_digits(text)) || text.size() != 4) return false;
  text.remove_prefix(1);
  return take_digits(text).size() == 3;
}

std::string number_cell(double number) {
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const last = first + digits.size();
  // Whole numbers may be ids, so 100000 must not become 1e+05.
  const bool whole = number == std::floor(number) && std::abs(number) < 1e20;
  const std::string cell(first,
                         whole ? std::to_chars(first, last, number, std::chars_format::fixed).ptr
                               : std::to_chars(first, last, number).ptr);
  return has_two_readings(cell) ? cell + '0' : cell;
}

bool reads_as_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' ");
  if (first == std::string_view::npos) return false;
  const bool negative_number =
      text[first] == '-' && text.find_first_not_of("0123456789.", first + 1) == text.npos;
  return !negative_number && std::string_view("=+-@\t\r").find(text[first]) != text.npos;
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && reads_as_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace nadir
