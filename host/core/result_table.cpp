#include "host/core/result_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace nadir {

std::size_t ResultTable::place_of(std::string_view column) const {
  return std::ranges::find(columns, column) - columns.begin();
}

bool is_whole(double number) { return number == std::floor(number) && std::abs(number) <= 0x1p53; }

double significant(double value) {
  const double shift = 4 - std::floor(std::log10(std::abs(value)));
  if (!(std::abs(shift) < 22)) return value;  // larger powers of ten are not exact
  const double power = std::pow(10, std::abs(shift));
  return shift > 0 ? std::round(value * power) / power : std::round(value / power) * power;
}

double as_single(double number) {
  const auto single = static_cast<float>(number);
  if (is_whole(single)) return single;
  std::array<char, 32> digits{};
  std::from_chars(digits.begin(), std::to_chars(digits.begin(), digits.end(), single).ptr, number);
  return number;
}

std::string readable(double number) {
  if (std::isnan(number)) return "NA";
  if (std::isinf(number)) return number > 0 ? "Inf" : "-Inf";
  if (number == 0) return "0";
  const double size = std::abs(number);
  if (is_whole(number) || (size >= 99.95 && size < 1e6)) return fmt::format("{:.0f}", number);
  return fmt::format("{:#.3g}", number);
}

std::string readable(const Datum& datum) {
  if (const auto* number = std::get_if<double>(&datum.value)) return readable(*number);
  if (const auto* flag = std::get_if<bool>(&datum.value)) return *flag ? "yes" : "no";
  const auto* text = std::get_if<std::string>(&datum.value);
  return text != nullptr ? *text : "NA";
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string chance_text(double probability) {
  if (probability < 0.01) return "under 1%";
  return probability > 0.99 ? "over 99%" : fmt::format("{:.0f}%", 100 * probability);
}

std::size_t letter_count(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

bool is_numeric(const ResultTable& table, std::size_t column) {
  return std::ranges::any_of(table.rows, [column](const auto& row) {
    return std::holds_alternative<double>(row.at(column).value);
  });
}

std::string terminal_text(const ResultTable& table) {
  std::vector<std::string> lines(table.rows.size() + 1);
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::vector<std::string> cells{table.columns[column]};
    for (const auto& row : table.rows) cells.push_back(readable(row.at(column)));
    std::size_t width = 0;
    for (const std::string& cell : cells) width = std::max(width, letter_count(cell));
    const bool right = is_numeric(table, column);
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string padding(width - letter_count(cells[line]), ' ');
      lines[line] += (right ? padding + cells[line] : cells[line] + padding) + "  ";
    }
  }
  std::string text;
  for (const std::string& line : lines)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

}  // namespace nadir
