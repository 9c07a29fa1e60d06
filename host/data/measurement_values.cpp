// Results as labs report them: numbers, "<0.1", "ND", censoring flags, limits and units.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>

#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/large_buffers.hpp"
#include "host/data/measurements.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

bool says_undetected(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) &&
         is_one_of(name_key(text), {"nd",
                                    "blq",
                                    "bql",
                                    "bloq",
                                    "blod",
                                    "bld",
                                    "lloq",
                                    "loq",
                                    "lod",
                                    "undetected",
                                    "undetectable",
                                    "notdetected",
                                    "notdetectable",
                                    "nondetectable",
                                    "negative",
                                    "neg",
                                    "belowlimit",
                                    "belowlloq",
                                    "belowloq",
                                    "belowlod",
                                    "belowdetectionlimit"});
}

/// RECIST 1.1, section 4.3.2, gives such a lesion 5 mm.
bool says_too_small(std::string_view text) {
  if (text.empty() || is_digit(text.front())) return false;
  const std::string key = name_key(text);
  return key == "tstm" || key.find("toosmall") != std::string::npos;
}

bool says_not_evaluable(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) &&
         is_one_of(name_key(text),
                   {"ne", "notevaluable", "nonevaluable", "unevaluable", "inevaluable",
                    "notevaluated", "notassessable", "notassessed", "notmeasured"});
}

/// Removes a leading "<", "<=" or its one-character form, and returns whether there was one.
bool take_less_than(std::string_view& text) {
  if (text.empty() || is_digit(text.front())) return false;
  for (const std::string_view sign : {"<=", "<", "\u2264"}) {
    if (!text.starts_with(sign)) continue;
    text = trimmed(text.substr(sign.size()));
    return true;
  }
  return false;
}

/// Removes the unit of "3.2 g/dL" or "0.1%", and returns it. In "3.2 L" the letter means low.
std::string_view take_unit(std::string_view& text) {
  if (text.empty() || is_digit(text.back())) return {};
  const std::string_view unit = trimmed(text.substr(text.find_last_of("0123456789") + 1));
  if ((unit.size() == 1 && unit != "%") || !known_unit(unit)) return {};
  text = trimmed(text.substr(0, text.size() - unit.size()));
  return unit;
}

/// The unit of "Platelets (10^9/L)", but nothing for "Diameter (investigator)".
std::string_view unit_ending(std::string_view name) {
  const std::string_view ending = bracketed_ending(name);
  const bool is_unit = !ending.empty() &&
                       (ending.find_first_of("/%") != std::string_view::npos || known_unit(ending));
  return is_unit ? ending : std::string_view();
}

struct LabResult {
  double value = 0;  ///< NaN if the row has none
  bool censored = false;
  std::string_view unit;  ///< empty if the row states none
};

class ResultReader {
 public:
  explicit ResultReader(Measurements& input) : table_(input.table), value_(input.value_column) {
    // In a table with a column for each marker, the columns that go with `value` say nothing of
    // others.
    const auto usual_value = table_.find(column_names::value);
    const bool own = !usual_value || *usual_value == value_ || input.options.marker.empty() ||
                     name_key(input.options.marker) != name_key(input.name(value_));
    Names limits = column_names::limit;
    if (!table_.find({"DV"})) limits.emplace_back("limit");  // Monolix's LIMIT is the other bound
    censored_ = input.column(input.options.censored, "input.censored",
                             own ? column_names::censored : Names{});
    if (own && !censored_ && input.options.censored.empty())
      sign_ = table_.find(column_names::sign);
    limit_ = input.column(input.options.limit, "input.limit", own ? limits : Names{});

    // CDISC pairs AVAL with AVALC, LBSTRESN with LBSTRESC and LBSTRESU, and LBORRES with LBORRESU.
    const std::string key = name_key(input.name(value_));
    const std::string stem =
        key.ends_with("stresn") || key.ends_with("stresc") ? key.substr(0, key.size() - 1) : key;
    const std::array<std::string, 3> paired{stem + "c", stem + "u", stem + "unit"};
    const bool cdisc = key == "aval" || stem.ends_with("stres") || key.ends_with("orres");
    if (cdisc) text_ = table_.find({paired[0]});
    if (stem == "trstres") original_ = table_.find({"TRORRES"});
    Names units{paired[cdisc ? 1 : 2]};
    if (own) units.insert(units.end(), column_names::unit.begin(), column_names::unit.end());
    unit_ = input.column(input.options.unit_column, "input.unit_column", units);
    if (key == "aval" && !unit_) parameter_ = table_.find({"PARAM"});
    header_unit_ = unit_ending(input.name(value_));

    if (censored_)
      input.note(
          fmt::format("Below a limit where the column '{}' says so.", input.name(*censored_)));
    if (limit_) input.note(fmt::format("Detection limits: the column '{}'.", input.name(*limit_)));
  }

  LabResult read(std::size_t row) const {
    const std::size_t column = result_column(row);
    std::string_view text = table_.cell(row, column);
    LabResult result{.censored = is_flagged(row)};
    bool limit_written = false;
    if (const double plain = table_.plain_number(row, column); !std::isnan(plain)) {
      result.value = plain + 0.0;  // never -0
    } else if (is_missing(text) || says_not_evaluable(text)) {
      if (!result.censored) result.value = NAN;
    } else if (says_undetected(text)) {
      result.censored = true;
    } else {
      limit_written = take_less_than(text);
      result.censored = result.censored || limit_written;
      result.unit = take_unit(text);
      result.value = required_number(text, row, column);
    }
    if (limit_ && !limit_written && (result.censored || result.value == 0)) {
      if (const double limit = table_.number(row, *limit_).value_or(0); limit > 0) {
        result.value = limit;
        result.censored = true;
      }
    }
    if (result.unit.empty()) result.unit = stated_unit(row);
    return result;
  }

  /// Whether the row says so in words, and gives no size but perhaps a 0.
  bool too_small_to_measure(std::size_t row) const {
    const auto says_so = [&](std::optional<std::size_t> column) {
      return column && says_too_small(table_.cell(row, *column));
    };
    if (says_so(value_)) return true;
    return (says_so(text_) || says_so(original_)) && !(read(row).value > 0);
  }

  std::size_t unit_column() const { return unit_.value_or(value_); }

 private:
  /// The numeric column of a CDISC table is empty or imputed where the result is "<0.1".
  std::size_t result_column(std::size_t row) const {
    if (!text_) return value_;
    std::string_view text = table_.cell(row, *text_);
    if (is_missing(text)) return value_;
    if (says_undetected(text) || take_less_than(text)) return *text_;
    const bool has_result = is_digit(text.front()) || text.front() == '>';
    return has_result && is_missing(table_.cell(row, value_)) ? *text_ : value_;
  }

  bool is_flagged(std::size_t row) const {
    if (sign_) {
      std::string_view sign = table_.cell(row, *sign_);
      if (sign == ">" || sign == ">=") refuse_upper_limit(row, *sign_);
      return take_less_than(sign) && sign.empty();
    }
    if (!censored_) return false;
    const std::string_view text = table_.cell(row, *censored_);
    if (text == "0" || text == "1") return text == "1";
    if (text == "-1") refuse_upper_limit(row, *censored_);
    return text == "<" || says_undetected(text) || table_.flag(row, *censored_).value_or(false);
  }

  double required_number(std::string_view text, std::size_t row, std::size_t column) const {
    if (const auto number = table_.as_number(text, row, column)) return *number + 0.0;  // never -0
    if (text.starts_with('>') || text.starts_with("\u2265")) refuse_upper_limit(row, column);
    table_.refuse(row, column,
                  "is not a result; write a number, <LIMIT or ND, or leave the cell empty");
  }

  [[noreturn]] void refuse_upper_limit(std::size_t row, std::size_t column) const {
    table_.refuse(row, column,
                  "marks a result above an upper limit, which is not modelled; give the "
                  "diluted sample's value, or leave the row out");
  }

  std::string_view stated_unit(std::size_t row) const {
    if (unit_ && !is_missing(table_.cell(row, *unit_))) return table_.cell(row, *unit_);
    return parameter_ ? unit_ending(table_.cell(row, *parameter_)) : header_unit_;
  }

  const Table& table_;
  std::size_t value_;
  std::optional<std::size_t> text_, original_, censored_, sign_, limit_, unit_, parameter_;
  std::string_view header_unit_;
};

/// The visits that are in each spelling of a unit; "" holds the first with none. A zero needs none.
using VisitsByUnit = std::map<std::string_view, std::vector<std::size_t>>;

void convert_to_one_unit(Measurements& input, const VisitsByUnit& by_unit,
                         std::size_t unit_column) {
  std::vector<Visit>& visits = input.visits;
  const std::string& wanted = input.options.unit;
  const auto first_stated = by_unit.upper_bound("");
  const std::string_view target =
      wanted.empty() && first_stated != by_unit.end() ? first_stated->first : wanted;
  input.cohort.unit = known_unit(target).value_or(std::string(target));
  const std::string option = input.need == ValueColumn::lab_series
                                 ? fmt::format("--lab-series {}=UNIT", input.cohort.marker)
                                 : "--unit";

  bool converted = false;
  for (auto entry = first_stated; entry != by_unit.end(); ++entry) {
    const auto& [unit, members] = *entry;
    const std::size_t row = input.rows[members.front()];
    const auto factor = unit_factor(unit, target);
    if (!factor) {
      input.table.refuse(row, unit_column,
                         fmt::format("cannot be converted to {}; correct it or {}, or "
                                     "leave those rows out",
                                     target, option));
    }
    if (*factor == 1) continue;
    if (wanted.empty()) {
      input.table.refuse(row, unit_column,
                         fmt::format("differs from the {} of other rows; give {} to "
                                     "convert them all",
                                     target, option));
    }
    for (const std::size_t member : members) {
      visits[member].value = convert_value(visits[member].value, *factor);
      if (std::isinf(visits[member].value))
        input.table.refuse(input.rows[member], input.value_column, "is too large; correct it");
    }
    input.note(fmt::format("Values converted from {} to {}: {}.", unit, input.cohort.unit,
                           members.size()));
    converted = true;
  }
  if (by_unit.contains("") && by_unit.size() > 1 && (wanted.empty() || converted)) {
    input.table.refuse(input.rows[by_unit.at("").front()], unit_column,
                       fmt::format("gives no unit, while other rows do; fill it in{}",
                                   converted ? "" : ", or give " + option));
  }
}

void size_small_lesions(Measurements& input, const std::vector<std::size_t>& members) {
  if (members.empty()) return;
  const auto factor = unit_factor("mm", input.cohort.unit);
  if (!factor) {
    input.table.refuse(
        input.rows[members.front()], input.value_column,
        "is too small to measure, which stands for 5 mm; give the lengths' unit with "
        "--unit, or write <LIMIT");
  }
  for (const std::size_t member : members) input.visits[member].value = convert_value(5, *factor);
  input.note(fmt::format("Too small to measure, and taken as 5 mm: {}.", members.size()));
}

std::vector<double> values_of(const std::vector<Visit>& visits) {
  std::vector<double> values;
  reserve_large(values, visits.size());
  for (const Visit& visit : visits) values.push_back(visit.value);
  return values;
}

}  // namespace

void read_values(Measurements& input) {
  input.note(fmt::format("Values: the column '{}'.", input.name(input.value_column)));
  const ResultReader reader(input);
  std::vector<Visit>& visits = input.visits;
  reserve_large(visits, input.rows.size());
  VisitsByUnit by_unit;
  bool seen_without_unit = false;
  std::vector<std::size_t> too_small;
  for (const std::size_t row : input.rows) {
    const bool unsized = reader.too_small_to_measure(row);
    if (unsized) too_small.push_back(visits.size());
    const LabResult result = unsized ? LabResult{} : reader.read(row);
    if (std::isnan(result.value)) {
      input.leave_out(row, std::string(no_value_reason));
      continue;
    }
    if (result.value != 0 && !(result.unit.empty() && seen_without_unit)) {
      by_unit[result.unit].push_back(visits.size());
      seen_without_unit = seen_without_unit || result.unit.empty();
    }
    input.rows[visits.size()] = row;
    visits.push_back(
        {.value = result.value, .censored = result.censored, .row = input.table.line(row)});
  }
  input.rows.resize(visits.size());
  refuse_missing_code(input.table, input.value_column, input.rows, values_of(visits),
                      input.options.suspect_codes);
  convert_to_one_unit(input, by_unit, reader.unit_column());
  size_small_lesions(input, too_small);
  for (Visit& visit : visits) {
    if (visit.value != 0 || input.options.detection_limit == 0) continue;
    visit.value = input.options.detection_limit;
    visit.censored = true;
  }
}

}  // namespace nadir
