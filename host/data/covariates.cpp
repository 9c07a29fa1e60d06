#include "host/data/covariates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/measurements.hpp"
#include "host/data/table_builder.hpp"

namespace nadir {
namespace {

using CovariateNames = std::vector<std::string>;

/// Outcomes, and what ADSL records after baseline: as covariates they would leak the future.
bool names_an_outcome(const std::string& column) {
  const std::string name = lower_case(column);
  const std::string key = name_key(column);
  const std::string first_word = name.substr(0, name.find_first_of("_ ."));
  for (const std::string_view start :
       {"dth",         "eosstt",       "eotstt",      "dcsreas",    "dctreas",
        "dcdecod",     "dcreas",       "trtdur",      "lddth",      "cnsdt",
        "pfs",         "timeto",       "daysto",      "weeksto",    "monthsto",
        "followup",    "lastfollowup", "lastcontact", "lastvisit",  "bestresp",
        "bestoverall", "overallsurv",  "progression", "progressed", "vitalstatus"}) {
    if (key.starts_with(start)) return true;
  }
  return (key.ends_with("time") && key != "protime") || key.ends_with("event") ||
         (key.starts_with("comp") && key.ends_with("fl")) ||
         is_one_of(first_word, {"os", "pfs", "dfs", "efs", "rfs", "ttp", "death", "survival", "fu",
                                "bor", "ttnt", "dor"}) ||
         is_one_of(key, {"status",   "dead",      "died",     "censored", "cnsr",     "aval",
                         "avalu",    "evntdesc",  "param",    "paramcd",  "aseq",     "srcdom",
                         "srcvar",   "srcseq",    "disconfl", "dsraefl",  "efffl",    "cumdose",
                         "avgdd",    "visnumen",  "osmonths", "osdays",   "osstatus", "relapse",
                         "response", "responder", "outcome",  "alive",    "censor",   "nadir"});
}

bool names_an_id(const std::string& column) {
  return has_name({"", "STUDYID", "SITEID", "Unnamed: 0"}, column) ||
         has_name(column_names::patient, column);
}

/// Turns the columns of the patient file into variables.
struct BaselineReader {
  const Dataset& data;
  const Cohort& cohort;
  const PatientTable& patients = data.patient_table();
  const Table& table = patients.table();
  std::vector<std::size_t> rows = patients.rows(cohort, patients.id_column());

  Covariate category(std::size_t column) const {
    Groups groups = patients.groups(cohort, table.columns()[column]);
    Covariate variable{.name = table.columns()[column], .levels = std::move(groups.levels)};
    for (const int level : groups.of_patient)
      variable.values.push_back(level < 0 ? NAN : static_cast<double>(level));
    return variable;
  }

  /// Yes and no are 1 and 0. A CDISC flag is "Y" or empty.
  Covariate number(std::size_t column) const {
    Covariate variable{.name = table.columns()[column]};
    const bool cdisc_flag = variable.name.ends_with("FL");
    variable.values.reserve(rows.size());
    const bool repeated_ids = table.rows() > patients.patient_count();
    if (repeated_ids) patients.rows(cohort, column);  // which refuses rows that disagree
    for (const std::size_t row : rows) {
      if (!std::isnan(variable.values.emplace_back(table.plain_number(row, column)))) continue;
      const std::string_view cell = table.cell(row, column);
      std::optional<double> value =
          is_missing(cell) ? (cdisc_flag ? 0 : NAN) : table.as_number(cell, row, column);
      if (const auto flag = value ? std::nullopt : parse_flag(cell)) value = *flag ? 1 : 0;
      if (!value) {
        table.refuse(row, column,
                     "is not a number, as this covariate's values are; correct it, leave the cell "
                     "empty, or name the column in --categories or --exclude");
      }
      variable.values.back() = *value;
    }
    refuse_missing_code(table, column, rows, variable.values, data.input.suspect_codes);
    return variable;
  }

  /// Whether words outnumber numbers, each distinct word counting once. "F" alone is not false.
  bool holds_words(std::size_t column) const {
    std::set<std::string_view> words;
    std::size_t numbers = 0;
    for (const std::size_t row : rows) {
      if (2 * numbers >= rows.size()) return false;
      const std::string_view cell = table.cell(row, column);
      if (is_missing(cell)) continue;
      if (table.as_number(cell, row, column)) {
        ++numbers;
      } else {
        words.insert(cell);
      }
    }
    const auto is_flag = [](std::string_view word) {
      return word.size() > 1 ? parse_flag(word).has_value() : is_one_of(word, {"y", "n"});
    };
    return !std::ranges::all_of(words, is_flag) && numbers < words.size();
  }
};

/// Names and free text have nearly as many levels as there are patients.
bool is_free_text(const Covariate& variable) {
  return variable.levels.size() > 10 && 2 * variable.levels.size() > variable.values.size();
}

std::vector<Covariate> read_baseline(const BaselineReader& reader, const CovariateOptions& options,
                                     std::vector<std::string>& notes) {
  const Table& table = reader.table;
  const CovariateNames& wanted = options.use;
  const CovariateNames& categories = options.categories;
  const bool all = is_one_of("all", wanted);
  std::set<std::size_t> named;
  for (const std::string& name : wanted) {
    if (!same_word(name, "all")) named.insert(table.require({name}, "correct --covariates"));
  }
  for (const std::string& name : categories) table.require({name}, "correct --categories");

  std::vector<Covariate> variables;
  CovariateNames taken;
  CovariateNames passed_over;
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    const std::string& name = table.columns()[column];
    const bool by_name = named.contains(column);
    if (!(all || by_name) || column == reader.patients.id_column() || name.empty() ||
        has_name(options.exclude, name))
      continue;
    if (!by_name && (names_an_outcome(name) || names_an_id(name) || holds_dates(table, column))) {
      passed_over.push_back(name);
      continue;
    }
    table.find({name});  // which refuses a name that two columns share
    Covariate variable = has_name(categories, name) || reader.holds_words(column)
                             ? reader.category(column)
                             : reader.number(column);
    const bool usable = !is_free_text(variable) || has_name(categories, name);
    if (by_name && !usable) {
      throw InputError(fmt::format(
          "{}, column '{}': it holds {} different texts, such as '{}'; write numbers alone, or "
          "name it in --categories if these are its levels.",
          table.file(), name, variable.levels.size(), shortened(variable.levels.front())));
    }
    (usable ? taken : passed_over).push_back(name);
    if (usable) variables.push_back(std::move(variable));
  }
  notes.push_back(
      fmt::format("Covariates ({}): {}.", taken.size(), short_list(taken, taken.size())));
  if (!passed_over.empty()) {
    notes.push_back(fmt::format(
        "Passed over as outcomes, ids, dates or free text: {}. Name one beside `all` to use it.",
        short_list(passed_over, passed_over.size())));
  }
  return variables;
}

/// The breaks that "age:60:70" gives to the variable of that name; none for any other.
std::vector<double> breaks_for(std::string_view name, const std::vector<std::string>& rules) {
  for (const std::string& rule : rules) {
    const std::vector<std::string_view> parts = split(rule, ':');
    if (name_key(parts.front()) != name_key(name)) continue;
    std::vector<double> breaks;
    for (std::size_t part = 1; part < parts.size(); ++part) {
      const auto value = parse_number(parts[part], DecimalMark::point);
      if (!value || (!breaks.empty() && *value <= breaks.back())) break;
      breaks.push_back(*value);
    }
    if (!breaks.empty() && breaks.size() + 1 == parts.size()) return breaks;
    throw InputError(fmt::format(
        "--breaks has '{}'; give a covariate and rising numbers, as in age:60:70.", rule));
  }
  return {};
}

/// A misspelt name in --exclude would let a column in unnoticed.
void check_named_variables(const CovariateOptions& options, const std::vector<Covariate>& variables,
                           const CovariateNames& known) {
  for (const std::string& name : options.exclude) {
    if (!has_name(known, name)) {
      throw OptionError("covariates.exclude", fmt::format("'{}' is not among {}, so correct it",
                                                          name, short_list(known)));
    }
  }
  for (const std::string& rule : options.breaks) {
    const std::string key = name_key(split(rule, ':').front());
    const auto is_cut = [&](const Covariate& variable) {
      return name_key(variable.name) == key && variable.levels.empty();
    };
    if (std::ranges::none_of(variables, is_cut)) {
      throw OptionError("covariates.breaks",
                        fmt::format("'{}' names no numeric covariate in use, so correct it", rule));
    }
  }
}

void note_missing_values(const std::vector<Covariate>& variables, std::vector<std::string>& notes) {
  std::vector<std::string> counts;
  for (const Covariate& variable : variables) {
    const auto missing =
        std::ranges::count_if(variable.values, [](double value) { return std::isnan(value); });
    if (missing > 0) counts.push_back(fmt::format("{} ({})", variable.name, missing));
  }
  if (!counts.empty())
    notes.push_back(
        fmt::format("Missing values, which take the training mean: {}.", short_list(counts)));
}

/// The options for the measurements, less those that speak of their marker and their columns.
InputOptions lab_options(const Table& labs, const Cohort& cohort, InputOptions options) {
  options.value = options.censored = options.limit = options.unit_column = "";
  options.detection_limit = 0;
  options.where = options.labs.where;
  for (std::string* name :
       {&options.patient, &options.time, &options.marker_column, &options.time_unit_column}) {
    if (!labs.find({*name})) name->clear();
  }
  const auto time = labs.find(column_names::named_or(options.time, column_names::time));
  if (time && !holds_dates(labs, *time) && !labs.find(column_names::time_unit)) {
    days_in_other_file(labs, *time, cohort, options);  // which refuses a unit in doubt
    if (days_in_name(labs.columns()[*time])) options.time_unit.clear();
  }
  return options;
}

std::shared_ptr<const Table> lab_table(const Dataset& data) {
  if (data.labs) return data.labs;
  if (!data.measurements) throw InputError("Lab series need a table of results; give --labs.");
  auto labs = std::make_shared<Table>(data.measurements->unselected());
  labs->select(data.input.labs.where);
  return labs;
}

/// The drop is the first value less the minimum, and slopes are per day.
constexpr std::array summary_endings{"_min",  "_max",     "_mean",        "_sd",
                                     "_drop", "_min_day", "_first_slope", "_last_slope"};
using LabSummaries = std::array<double, summary_endings.size()>;

std::vector<Visit> averaged_up_to(const std::vector<Visit>& visits, double landmark) {
  std::vector<Visit> averaged;
  double count = 0;
  for (const Visit& visit : visits) {
    if (visit.time > landmark) break;
    if (averaged.empty() || averaged.back().time != visit.time) {
      averaged.push_back(visit);
      count = 1;
    } else {
      averaged.back().value += (visit.value - averaged.back().value) / ++count;
    }
  }
  return averaged;
}

LabSummaries summaries_of(const std::vector<Visit>& visits) {
  if (visits.empty()) return {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  const auto [lowest, highest] = std::ranges::minmax_element(visits, {}, &Visit::value);
  std::vector<double> values(visits.size());
  std::ranges::transform(visits, values.begin(), &Visit::value);
  const auto slope_to = [&](std::size_t later) -> double {
    if (visits.size() < 2) return NAN;
    return (visits[later].value - visits[later - 1].value) /
           (visits[later].time - visits[later - 1].time);
  };
  const double drop = values.front() - lowest->value;
  return {lowest->value, highest->value, mean(values), standard_deviation(values),
          drop,          lowest->time,   slope_to(1),  slope_to(visits.size() - 1)};
}

/// From each patient's visits up to and including day `landmark`. Results of one time are averaged.
/// A summary that needs more results than a patient has is NaN.
std::vector<Covariate> summarise_series(const std::string& series,
                                        const std::vector<std::vector<Visit>>& of_patient,
                                        double landmark) {
  std::vector<Covariate> variables;
  for (const char* ending : summary_endings) variables.push_back({series + ending});
  for (const std::vector<Visit>& visits : of_patient) {
    const LabSummaries summaries = summaries_of(averaged_up_to(visits, landmark));
    for (std::size_t index = 0; index < summaries.size(); ++index)
      variables[index].values.push_back(summaries[index]);
  }
  return variables;
}

}  // namespace

Covariates::Covariates(const Dataset& data, const Cohort& cohort, const CovariateOptions& options)
    : breaks_(options.breaks), excluded_(options.exclude) {
  if (data.labs && options.series.empty()) {
    throw OptionError("covariates.labs", "name the series to summarise with --lab-series");
  }
  CovariateNames known;
  if (!options.use.empty()) {
    const BaselineReader reader{data, cohort};
    baseline_ = read_baseline(reader, options, notes_);
    sources_.push_back(reader.table.source());
    known = reader.table.columns();
  }
  read_series(data, cohort, options.series);
  std::ranges::copy(summaries_, std::back_inserter(known));
  if (known.empty()) return;

  const std::vector<Covariate> variables = at().variables;
  check_named_variables(options, variables, known);
  std::size_t columns = 0;
  for (const Covariate& variable : variables)
    columns += std::max({variable.levels.size(), variable.breaks.size() + 1, std::size_t{2}}) - 1;
  check_limit(static_cast<double>(columns), data.input.limits.covariates, "covariate columns",
              "covariates", sources_.front().file);
  note_missing_values(variables, notes_);
}

Covariates::Covariates(const Dataset& data, const Cohort& cohort, const Encoding& encoding) {
  read_series(data, cohort, encoding.series());
  std::optional<BaselineReader> reader;
  for (const Encoding::Term& term : encoding.terms()) {
    if (std::ranges::count(summaries_, term.variable) > 0) continue;
    if (!reader) sources_.push_back(reader.emplace(BaselineReader{data, cohort}).table.source());
    const std::size_t column =
        reader->table.require({term.variable}, "the fit used this covariate, so add it");
    const bool is_category = !term.levels.empty() && term.breaks.empty();
    Covariate& variable =
        baseline_.emplace_back(is_category ? reader->category(column) : reader->number(column));
    variable.name = term.variable;
    for (const std::string& level : variable.levels) {
      if (is_one_of(level, term.levels)) continue;
      notes_.push_back(fmt::format(
          "The fit saw no patient with {} = {}, so that counts as missing.", variable.name, level));
    }
  }
  note_missing_values(baseline_, notes_);
}

void Covariates::read_series(const Dataset& data, const Cohort& cohort,
                             const std::vector<std::string>& names) {
  if (names.empty()) return;
  const std::shared_ptr<const Table> table = lab_table(data);
  const Table& labs = *table;
  InputOptions reading = lab_options(labs, cohort, data.input);
  sources_.push_back(labs.source());
  for (const std::string& request : names) {
    const std::vector<std::string_view> name_and_unit = split(request, '=');
    const std::string name(name_and_unit.front());
    reading.marker = name;
    reading.unit = name_and_unit.size() > 1 ? name_and_unit[1] : "";
    if (!labs.find(column_names::marker) && data.input.marker_column.empty()) {
      labs.require({name}, "correct --lab-series, or name the table that holds it with --labs");
    }
    Cohort results = read_cohort(labs, data.patients, reading, ValueColumn::lab_series).cohort;
    Series& series = series_.emplace_back(
        Series{name, results.unit, std::vector<std::vector<Visit>>(cohort.patients.size())});
    for (const char* ending : summary_endings) summaries_.push_back(name + ending);
    std::size_t found = 0;
    for (Patient& patient : results.patients) {
      const auto index = find_patient(cohort, patient.id);
      if (!index) continue;
      // A first visit for one lab series need not be the cohort's.
      const auto start = cohort.patients[*index].start_date;
      const int shift = start && patient.start_date && data.input.start == "first-visit"
                            ? *patient.start_date - *start
                            : 0;
      for (Visit& visit : patient.visits) visit.time += shift;
      series.of_patient[*index] = std::move(patient.visits);
      ++found;
    }
    if (found == 0) {
      throw InputError(
          fmt::format("{} has no result of {} for any patient of {}; check that the ids are alike.",
                      labs.file(), name, cohort.file));
    }
    for (LeftOut& entry : results.left_out) {
      if (entry.row == 0 || entry.reason == no_value_reason) continue;
      entry.reason = fmt::format("{}: {}", name, entry.reason);
      left_out_.push_back(std::move(entry));
    }
    notes_.push_back(fmt::format("Lab series {}: eight summaries; {} of {} patients have results.",
                                 name, found, cohort.patients.size()));
  }
}

CovariateValues Covariates::at(double landmark) const {
  CovariateValues values{baseline_, {}, landmark};
  for (const Series& series : series_) {
    values.series.push_back(series.unit.empty() ? series.name : series.name + "=" + series.unit);
    for (Covariate& summary : summarise_series(series.name, series.of_patient, landmark)) {
      if (!has_name(excluded_, summary.name)) values.variables.push_back(std::move(summary));
    }
  }
  for (Covariate& variable : values.variables) variable.breaks = breaks_for(variable.name, breaks_);
  return values;
}

}  // namespace nadir
