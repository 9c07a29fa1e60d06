#include "host/data/cohort.hpp"

#include <algorithm>

#include "host/data/cells.hpp"

namespace nadir {
namespace {

/// Removes the digits that start `text`, and returns them without their leading zeros.
std::string_view take_significant_digits(std::string_view& text) {
  const std::string_view digits = take_digits(text);
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

std::strong_ordering natural_order(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    if (is_digit(left.front()) && is_digit(right.front())) {
      const std::string_view first = take_significant_digits(left);
      const std::string_view second = take_significant_digits(right);
      if (first.size() != second.size()) return first.size() <=> second.size();
      if (first != second) return first <=> second;
    } else if (left.front() != right.front()) {
      return left <=> right;
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.size() <=> right.size();
}

}  // namespace

bool id_less(std::string_view left, std::string_view right) {
  const std::strong_ordering order = natural_order(left, right);
  return std::is_eq(order) ? left < right : std::is_lt(order);
}

std::optional<std::size_t> find_patient(const Cohort& cohort, std::string_view id) {
  const auto found = std::partition_point(cohort.patients.begin(), cohort.patients.end(),
                                          [&](const Patient& one) { return id_less(one.id, id); });
  if (found == cohort.patients.end() || found->id != id) return std::nullopt;
  return static_cast<std::size_t>(found - cohort.patients.begin());
}

}  // namespace nadir
