// Which rows of a CDISC, NONMEM or plain table are observations of the wanted marker.
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/measurements.hpp"

namespace nadir {
namespace {

template <class Test>
void leave_out_where(Measurements& input, const std::string& reason, Test test) {
  std::erase_if(input.rows, [&](std::size_t row) {
    if (!test(row)) return false;
    input.leave_out(row, reason);
    return true;
  });
}

/// A column of flags, unless the user's own conditions on rows speak for it.
std::optional<std::size_t> flag_column(const Measurements& input, std::string_view name) {
  for (const std::string& condition : input.options.where) {
    if (name_key(condition.substr(0, condition.find('='))) == name_key(name)) return std::nullopt;
  }
  return input.table.find({name});
}

void leave_out_nonmem_events(Measurements& input) {
  const Table& table = input.table;
  const auto is_set = [&](std::size_t row, std::size_t column) {
    return table.number(row, column).value_or(0) != 0;
  };
  for (const std::string_view name : {"IGNORE", "C"}) {
    const auto column = table.find({"DV"}) ? flag_column(input, name) : std::nullopt;
    if (!column) continue;
    leave_out_where(input, fmt::format("marked in the column {}", name), [&](std::size_t row) {
      const std::string_view cell = table.cell(row, *column);
      return name == "C" ? same_word(cell, "C") : !is_missing(cell) && parse_flag(cell) != false;
    });
  }
  for (const auto& [name, reason] : {std::pair{"EVID", "a dose or other event (EVID is not 0)"},
                                     {"MDV", "no observation (MDV is not 0)"}}) {
    const auto column = flag_column(input, name);
    if (column) leave_out_where(input, reason, [&](auto row) { return is_set(row, *column); });
  }
  if (const auto amount = flag_column(input, "AMT"); amount && !table.find({"EVID", "MDV"})) {
    leave_out_where(input, "a dose (AMT is not 0)", [&](std::size_t row) {
      return is_set(row, *amount) && parse_flag(table.cell(row, input.value_column)) == false;
    });
  }
}

bool is_flagged(const Measurements& input, std::size_t row, std::optional<std::size_t> column) {
  return column && parse_flag(input.table.cell(row, *column)) == true;
}

/// The first of the usual columns that flags any row.
void find_baseline_column(Measurements& input) {
  for (const std::string_view name : column_names::baseline) {
    const auto column = input.table.find({name});
    if (!column ||
        std::ranges::none_of(input.rows, [&](auto row) { return is_flagged(input, row, column); }))
      continue;
    input.baseline_column = column;
    input.note(fmt::format("Baselines: flagged in the column '{}'.", input.name(*column)));
    return;
  }
}

/// From "T01, T02" or "T01 T02".
std::set<std::string> lesions_in(std::string_view cell) {
  std::string list = lower_case(cell);
  std::ranges::replace_if(list, [](char c) { return c == ',' || c == ';' || c == '|'; }, ' ');
  std::set<std::string> lesions;
  for (const std::string_view lesion : split(list, ' ')) {
    if (!lesion.empty()) lesions.emplace(lesion);
  }
  return lesions;
}

/// As admiralonco's ADTR marks them: fewer lesions assessed (LSASS) than expected (LSEXP), or else
/// a sum that ANL01FL omits but that shows progression (PDFL, and so ANL04FL).
void find_partial_sums(Measurements& input) {
  const Table& table = input.table;
  const auto expected = table.find({"LSEXP"});
  const auto assessed = table.find({"LSASS"});
  const std::string marker = name_key(input.cohort.marker);
  const bool of_sums = is_one_of(marker, {"sdiam", "sld", "sod", "sumldiam"}) ||
                       marker.find("sum") != std::string::npos;
  const auto whole = of_sums ? flag_column(input, "ANL01FL") : std::nullopt;
  if (!whole && !(expected && assessed)) return;
  const auto progressed = table.find({"PDFL"});
  const auto whole_or_progressed = table.find({"ANL04FL"});
  const auto is_whole = [&](std::size_t row) { return is_flagged(input, row, whole); };
  const bool any_whole = std::ranges::any_of(input.rows, is_whole);
  const auto is_partial = [&](std::size_t row) {
    if (expected && assessed && !is_missing(table.cell(row, *assessed))) {
      return !std::ranges::includes(lesions_in(table.cell(row, *assessed)),
                                    lesions_in(table.cell(row, *expected)));
    }
    return any_whole && !is_whole(row) && !input.is_baseline(row) &&
           (is_flagged(input, row, progressed) || is_flagged(input, row, whole_or_progressed));
  };
  std::ranges::copy_if(input.rows, std::back_inserter(input.partial_sums), is_partial);
}

void leave_out_adam_extras(Measurements& input) {
  const Table& table = input.table;
  if (const auto derived = flag_column(input, "DTYPE")) {
    leave_out_where(input, "derived, not measured (DTYPE)", [&](std::size_t row) {
      // HALFLLOQ and the like are real samples below a limit.
      const std::string type = lower_case(table.cell(row, *derived));
      return !is_missing(type) && type.find("loq") == std::string::npos &&
             type.find("lod") == std::string::npos;
    });
  }
  const auto analysed = flag_column(input, "ANL01FL");
  if (!analysed) return;
  const auto is_analysed = [&](std::size_t row) { return is_flagged(input, row, analysed); };
  if (std::ranges::none_of(input.rows, is_analysed)) return;
  leave_out_where(input, "not flagged for analysis (ANL01FL)", [&](std::size_t row) {
    return !is_analysed(row) && !input.is_baseline(row) && !input.is_partial_sum(row);
  });
}

std::vector<std::string> markers_in(const Measurements& input, std::size_t column) {
  std::set<std::string_view> spellings;
  for (const std::size_t row : input.rows) spellings.insert(input.table.cell(row, column));
  std::vector<std::string> markers;
  std::set<std::string> seen;
  for (const std::string_view marker : spellings) {
    if (!is_missing(marker) && seen.insert(lower_case(marker)).second) markers.emplace_back(marker);
  }
  return markers;
}

bool holds_marker(const Measurements& input, std::size_t column, std::string_view marker) {
  return std::ranges::any_of(input.rows, [&](std::size_t row) {
    return same_word(input.table.cell(row, column), marker);
  });
}

/// A marker may also be given by its name in another column, such as PARAM beside PARAMCD.
std::optional<std::size_t> find_marker_column(Measurements& input, const std::string& marker) {
  Names usual = column_names::marker;
  if (input.table.find({"DV"})) {
    usual.insert(usual.end(), column_names::nonmem_marker.begin(),
                 column_names::nonmem_marker.end());
  }
  const auto column = input.column(input.options.marker_column, "input.marker_column", usual);
  if (marker.empty() || !input.options.marker_column.empty()) return column;
  if (column && holds_marker(input, *column, marker)) return column;
  if (parse_number(marker, DecimalMark::point)) return column;
  for (std::size_t other = 0; other < input.table.columns().size(); ++other) {
    if (other != input.patient_column && holds_marker(input, other, marker)) return other;
  }
  return column;
}

void keep_one_marker(Measurements& input) {
  const std::string& wanted = input.options.marker;
  input.cohort.marker = wanted;
  if (!wanted.empty() && name_key(input.name(input.value_column)) == name_key(wanted)) return;
  const auto column = find_marker_column(input, wanted);
  if (!column || *column == input.value_column) return;

  const std::vector<std::string> markers = markers_in(input, *column);
  const auto found = std::ranges::find_if(markers, [&](const std::string& marker) {
    return wanted.empty() ? markers.size() == 1 : same_word(marker, wanted);
  });
  if (markers.empty()) return;
  if (found == markers.end()) {
    throw InputError(
        fmt::format("{}, column '{}': the markers are {}; choose one of them with --marker.",
                    input.table.file(), input.name(*column), short_list(markers)));
  }
  input.cohort.marker = *found;
  input.columns_found.push_back({"input.marker_column", input.name(*column)});
  input.columns_found.push_back({"input.marker", *found});
  const std::size_t before = input.rows.size();
  leave_out_where(input, "no marker named",
                  [&](std::size_t row) { return is_missing(input.table.cell(row, *column)); });
  std::erase_if(input.rows, [&](std::size_t row) {
    return !same_word(input.table.cell(row, *column), *found);
  });
  input.note(fmt::format("Marker: {} in the column '{}', {} of {} rows.", *found,
                         input.name(*column), input.rows.size(), before));
}

/// Serum and urine, two lesions or two readers would otherwise pass for repeats of one series.
void refuse_mixed_series(const Measurements& input) {
  const Table& table = input.table;
  for (const std::string_view name : column_names::part_of_marker) {
    const auto column = flag_column(input, name);
    if (!column) continue;
    std::map<std::pair<std::string_view, std::string_view>, std::string_view> of_visit;
    for (const std::size_t row : input.rows) {
      const std::string_view part = table.cell(row, *column);
      if (is_missing(part) || is_missing(table.cell(row, input.value_column))) continue;
      const std::pair visit{table.cell(row, input.patient_column),
                            table.cell(row, input.time_column)};
      const std::string_view other = of_visit.try_emplace(visit, part).first->second;
      if (same_word(part, other)) continue;
      table.refuse(row, *column,
                   fmt::format("differs from the '{0}' of the same patient and time, so the rows "
                               "hold several series; choose one, as in {1} '{2}={0}'",
                               shortened(other),
                               input.need == ValueColumn::lab_series ? "--labs-where" : "--where",
                               input.name(*column)));
    }
  }
}

}  // namespace

void select_observations(Measurements& input) {
  leave_out_where(input, "a spreadsheet's summary, not a patient", [&](std::size_t row) {
    const std::string_view id = input.table.cell(row, input.patient_column);
    return !id.empty() && !is_digit(id.back()) &&
           is_one_of(id, {"total", "total:", "totals", "subtotal", "grand total", "sum", "mean",
                          "average", "median"});
  });
  leave_out_nonmem_events(input);
  keep_one_marker(input);
  find_baseline_column(input);
  find_partial_sums(input);
  leave_out_adam_extras(input);
  if (input.need != ValueColumn::optional) refuse_mixed_series(input);
}

}  // namespace nadir
