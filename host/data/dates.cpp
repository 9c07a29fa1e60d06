// Calendar dates as spreadsheets, SAS and ISO 8601 write them.
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include "host/data/cells.hpp"
#include "host/data/table.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

/// A date's three numbers. In "03/04/2021" the text does not say which is the day.
struct WrittenDate {
  int year = 0;
  int first = 0;
  int second = 0;
  DateOrder order = DateOrder::unknown;
  bool short_year = false;
};

/// Removes the next run of digits or of letters from `text`, and returns it.
std::string_view take_date_part(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" -/.,"), text.size()));
  if (text.empty() || is_digit(text.front())) return take_digits(text);
  const std::string_view word = text.substr(0, text.find_first_of(" -/.,0123456789"));
  text.remove_prefix(word.size());
  return word;
}

int date_number(std::string_view part) {
  int number = -1;
  std::from_chars(part.data(), part.data() + part.size(), number);
  return number;
}

int month_named(std::string_view part) {
  static constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  if (part.size() < 3) return 0;
  for (std::size_t month = 0; month < months.size(); ++month) {
    if (same_word(part, months[month].substr(0, part.size()))) return static_cast<int>(month) + 1;
  }
  return 0;
}

bool is_time_of_day(std::string_view text) {
  if (text.find_first_of(" T:") != 0) return false;
  text = trimmed(text.substr(1));
  return !take_digits(text).empty() && (text.empty() || text.front() == ':');
}

std::optional<WrittenDate> written_date(std::string_view text) {
  if (text.starts_with('-')) return std::nullopt;
  const std::string_view first = take_date_part(text);
  if (first.size() == 8 && is_digit(first.front()) && text.empty()) {
    const int digits = date_number(first);
    return WrittenDate{digits / 10000, digits / 100 % 100, digits % 100, DateOrder::month_first};
  }
  const std::string_view second = take_date_part(text);
  const std::string_view third = take_date_part(text);
  if (!text.empty() && !is_time_of_day(text)) return std::nullopt;

  const int middle_month = month_named(second);
  const int middle = middle_month > 0 ? middle_month : date_number(second);
  WrittenDate date{date_number(third), date_number(first), middle};
  if (first.size() == 4 && is_digit(first.front())) {
    date = {date_number(first), middle, date_number(third), DateOrder::month_first};
  } else if (third.size() != 2 && third.size() != 4) {
    return std::nullopt;
  } else {
    if (middle_month > 0) date.order = DateOrder::day_first;
    if (const int month = month_named(first); month > 0) {
      date = {date.year, month, date_number(second), DateOrder::month_first};
    }
    date.short_year = third.size() == 2;
  }
  if (date.year < 0 || date.first < 1 || date.second < 1) return std::nullopt;
  if (date.short_year) date.year += date.year < 69 ? 2000 : 1900;  // as POSIX strptime does
  return date;
}

std::optional<double> days_of(const WrittenDate& date, DateOrder order) {
  if (date.first > 31 || date.second > 31 || date.year < 1850 || date.year > 2500)
    return std::nullopt;
  const bool day_first = order == DateOrder::day_first;
  const auto day = std::chrono::year(date.year) / (day_first ? date.second : date.first) /
                   (day_first ? date.first : date.second);
  if (!day.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count());
}

/// The order that is proved by a day past the 12th. Dates that prove both orders prove neither.
DateOrder proved_order(const Table& table, std::size_t first_column, std::size_t end_column) {
  bool day_first = false;
  bool month_first = false;
  for (std::size_t column = first_column; column < end_column; ++column) {
    if (!holds_dates(table, column)) continue;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const auto date = written_date(table.cell(row, column));
      if (!date || date->order != DateOrder::unknown || date->short_year) continue;
      day_first = day_first || date->first > 12;
      month_first = month_first || date->second > 12;
    }
  }
  if (day_first == month_first) return DateOrder::unknown;
  return day_first ? DateOrder::day_first : DateOrder::month_first;
}

DateOrder column_order(const Table& table, std::size_t column) {
  const DateOrder order = proved_order(table, column, column + 1);
  return order != DateOrder::unknown ? order : proved_order(table, 0, table.columns().size());
}

}  // namespace

bool holds_dates(const Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (is_missing(table.cell(row, column))) continue;
    const auto date = written_date(table.cell(row, column));
    return date && (days_of(*date, DateOrder::day_first) || days_of(*date, DateOrder::month_first));
  }
  return false;
}

std::vector<double> read_dates(const Table& table, std::size_t column, DateOrder given) {
  const bool order_given = given != DateOrder::unknown;
  std::optional<DateOrder> usual_order;
  std::vector<double> dates(table.rows(), NAN);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (is_missing(table.cell(row, column))) continue;
    const auto date = written_date(table.cell(row, column));
    if (!date) table.refuse(row, column, "is not a whole calendar date; write it as 2021-03-31");
    DateOrder order = date->order;
    if (order == DateOrder::unknown) {
      if (!usual_order) usual_order = order_given ? given : column_order(table, column);
      order = *usual_order;
      if (order == DateOrder::unknown || (date->short_year && !order_given)) {
        table.refuse(row, column,
                     "is ambiguous, as the file's dates do not settle the order of day and month; "
                     "give --date-order dmy or mdy, or write dates as 2021-03-31");
      }
    }
    const auto days = days_of(*date, order);
    if (!days)
      table.refuse(row, column, "is not a day of the calendar; correct it or --date-order");
    dates[row] = *days;
  }
  return dates;
}

std::string iso_date(double days_since_1970) {
  const double days = std::floor(days_since_1970);
  if (!(std::abs(days) < 3e6)) return "beyond the calendar";
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(static_cast<int>(days)))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace nadir
