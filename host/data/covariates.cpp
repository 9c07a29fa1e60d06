#include "host/data/covariates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/lab_summaries.hpp"
#include "host/data/measurements.hpp"
#include "host/data/misreadings.hpp"
#include "host/data/table_builder.hpp"

namespace nadir {
namespace {

using CovariateNames = std::vector<std::string>;

bool lists_name(const CovariateNames& names, std::string_view name) {
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string& one) { return name_key(one) == name_key(name); });
}

/// Turns the columns of the patient file into variables.
class BaselineReader {
 public:
  BaselineReader(const Dataset& data, const Cohort& cohort)
      : cohort_(cohort),
        suspect_codes_(data.input.suspect_codes),
        patients_(data.patient_table()),
        rows_(patients_.rows(cohort, patients_.id_column())) {}

  const Table& table() const { return patients_.table(); }
  std::size_t id_column() const { return patients_.id_column(); }

  Covariate category(std::size_t column) const {
    Groups groups = patients_.groups(cohort_, table().columns()[column]);
    Covariate variable{.name = table().columns()[column], .levels = std::move(groups.levels)};
    for (const int level : groups.of_patient)
      variable.values.push_back(level < 0 ? NAN : static_cast<double>(level));
    return variable;
  }

  /// Yes and no are 1 and 0. A CDISC flag is "Y" or empty.
  Covariate number(std::size_t column) const {
    Covariate variable{.name = table().columns()[column]};
    const bool cdisc_flag = variable.name.ends_with("FL");
    variable.values.reserve(rows_.size());
    if (has_repeated_ids()) patients_.rows(cohort_, column);  // which refuses rows that disagree
    for (const std::size_t row : rows_) {
      if (!std::isnan(variable.values.emplace_back(table().plain_number(row, column)))) continue;
      const std::string_view cell = table().cell(row, column);
      std::optional<double> value =
          is_missing(cell) ? (cdisc_flag ? 0 : NAN) : table().as_number(cell, row, column);
      if (const auto flag = value ? std::nullopt : parse_flag(cell)) value = *flag ? 1 : 0;
      if (!value) {
        table().refuse(
            row, column,
            "is not a number, as this covariate's values are; correct it, leave the cell "
            "empty, or name the column in --categories or --exclude");
      }
      variable.values.back() = *value;
    }
    refuse_missing_code(table(), column, rows_, variable.values, suspect_codes_);
    return variable;
  }

  /// Whether words outnumber numbers, each distinct word counting once. "F" alone is not false.
  bool holds_words(std::size_t column) const {
    std::set<std::string_view> words;
    std::size_t numbers = 0;
    for (const std::size_t row : rows_) {
      if (2 * numbers >= rows_.size()) return false;
      const std::string_view cell = table().cell(row, column);
      if (is_missing(cell)) continue;
      if (table().as_number(cell, row, column)) {
        ++numbers;
      } else {
        words.insert(cell);
      }
    }
    const auto is_flag = [](std::string_view word) {
      return word.size() > 1 ? parse_flag(word).has_value() : is_one_of(word, {"y", "n"});
    };
    return !std::all_of(words.begin(), words.end(), is_flag) && numbers < words.size();
  }

 private:
  bool has_repeated_ids() const { return table().rows() > patients_.patient_count(); }

  const Cohort& cohort_;
  std::span<const double> suspect_codes_;
  const PatientTable& patients_;
  std::vector<std::size_t> rows_;
};

/// Names and free text have nearly as many levels as there are patients.
bool is_free_text(const Covariate& variable) {
  return variable.levels.size() > 10 && 2 * variable.levels.size() > variable.values.size();
}

std::vector<Covariate> read_baseline(const BaselineReader& reader, const CovariateOptions& options,
                                     std::vector<std::string>& notes) {
  const Table& table = reader.table();
  const CovariateNames& wanted = options.use;
  const CovariateNames& categories = options.categories;
  const bool all = std::any_of(wanted.begin(), wanted.end(),
                               [](const std::string& name) { return same_word(name, "all"); });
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
    if (!(all || by_name) || column == reader.id_column() || name.empty() ||
        lists_name(options.exclude, name))
      continue;
    if (!by_name && (names_an_outcome(name) || names_an_id(name) || holds_dates(table, column))) {
      passed_over.push_back(name);
      continue;
    }
    table.find({name});  // which refuses a name that two columns share
    Covariate variable = lists_name(categories, name) || reader.holds_words(column)
                             ? reader.category(column)
                             : reader.number(column);
    const bool usable = !is_free_text(variable) || lists_name(categories, name);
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
    if (!lists_name(known, name)) {
      throw OptionError("covariates.exclude", fmt::format("'{}' is not among {}, so correct it",
                                                          name, short_list(known)));
    }
  }
  for (const std::string& rule : options.breaks) {
    const std::string key = name_key(split(rule, ':').front());
    const auto is_cut = [&](const Covariate& variable) {
      return name_key(variable.name) == key && variable.levels.empty();
    };
    if (std::none_of(variables.begin(), variables.end(), is_cut)) {
      throw OptionError("covariates.breaks",
                        fmt::format("'{}' names no numeric covariate in use, so correct it", rule));
    }
  }
}

void note_missing_values(const std::vector<Covariate>& variables, std::vector<std::string>& notes) {
  std::vector<std::string> counts;
  for (const Covariate& variable : variables) {
    const auto missing = std::count_if(variable.values.begin(), variable.values.end(),
                                       [](double value) { return std::isnan(value); });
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
  const auto time = labs.find(options.time.empty() ? column_names::time : Names{options.time});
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

}  // namespace

Covariates::Covariates(const Dataset& data, const Cohort& cohort, const CovariateOptions& options)
    : breaks_(options.breaks), excluded_(options.exclude) {
  if (data.labs && options.series.empty()) {
    throw OptionError("covariates.labs", "name the series to summarise with --lab-series");
  }
  CovariateNames known;
  if (!options.use.empty()) {
    const BaselineReader reader(data, cohort);
    baseline_ = read_baseline(reader, options, notes_);
    sources_.push_back(reader.table().source());
    known = reader.table().columns();
  }
  read_series(data, cohort, options.series);
  for (const Series& series : series_) {
    for (const std::string& name : summary_names(series.name)) known.push_back(name);
  }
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
  CovariateNames summaries;
  for (const Series& series : series_) {
    for (const std::string& name : summary_names(series.name)) summaries.push_back(name);
  }
  std::optional<BaselineReader> reader;
  for (const Encoding::Term& term : encoding.terms()) {
    if (std::find(summaries.begin(), summaries.end(), term.variable) != summaries.end()) continue;
    if (!reader) sources_.push_back(reader.emplace(data, cohort).table().source());
    const std::size_t column =
        reader->table().require({term.variable}, "the fit used this covariate, so add it");
    const bool is_category = !term.levels.empty() && term.breaks.empty();
    Covariate& variable =
        baseline_.emplace_back(is_category ? reader->category(column) : reader->number(column));
    variable.name = term.variable;
    for (const std::string& level : variable.levels) {
      const auto is_this = [&](const std::string& seen) { return same_word(seen, level); };
      if (std::any_of(term.levels.begin(), term.levels.end(), is_this)) continue;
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
      if (!lists_name(excluded_, summary.name)) values.variables.push_back(std::move(summary));
    }
  }
  for (Covariate& variable : values.variables) variable.breaks = breaks_for(variable.name, breaks_);
  return values;
}

}  // namespace nadir
