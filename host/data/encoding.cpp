#include "host/data/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <unordered_map>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/data/cells.hpp"

namespace nadir {
namespace {

constexpr int encoding_format = 1;

using PatientList = std::span<const std::size_t>;

std::vector<std::size_t> every_patient(const CovariateValues& values) {
  std::vector<std::size_t> patients(
      values.variables.empty() ? 0 : values.variables.front().values.size());
  std::iota(patients.begin(), patients.end(), 0);
  return patients;
}

/// The category that cutting a number at `breaks` gives. A bin includes its lower end.
Covariate binned(const Covariate& number, const std::vector<double>& breaks) {
  Covariate bins{.name = number.name, .levels = {fmt::format("<{}", breaks.front())}};
  for (std::size_t index = 1; index < breaks.size(); ++index)
    bins.levels.push_back(fmt::format("{}-{}", breaks[index - 1], breaks[index]));
  bins.levels.push_back(fmt::format(">={}", breaks.back()));
  for (const double value : number.values) {
    const auto bin = std::ranges::upper_bound(breaks, value) - breaks.begin();
    bins.values.push_back(std::isnan(value) ? NAN : static_cast<double>(bin));
  }
  return bins;
}

std::vector<std::string> levels_seen(const Covariate& category, PatientList training) {
  std::vector<bool> seen(category.levels.size());
  for (const std::size_t patient : training) {
    if (!std::isnan(category.values[patient]))
      seen[static_cast<std::size_t>(category.values[patient])] = true;
  }
  std::vector<std::string> levels;
  for (std::size_t level = 0; level < seen.size(); ++level) {
    if (seen[level]) levels.push_back(category.levels[level]);
  }
  return levels;
}

/// The patients' numbers, or their indices in the term's levels; NaN where missing or unseen.
std::vector<double> term_values(const Covariate& variable, const Encoding::Term& term,
                                PatientList patients) {
  std::vector<double> values(patients.size());
  for (std::size_t index = 0; index < patients.size(); ++index)
    values[index] = variable.values.at(patients[index]);
  if (term.levels.empty()) return values;
  std::unordered_map<std::string, double> trained;
  for (std::size_t level = 0; level < term.levels.size(); ++level)
    trained[lower_case(term.levels[level])] = static_cast<double>(level);
  std::vector<double> codes;
  for (const std::string& level : variable.levels) {
    const auto found = trained.find(lower_case(level));
    codes.push_back(found != trained.end() ? found->second : NAN);
  }
  for (double& value : values) {
    if (!std::isnan(value)) value = codes.at(static_cast<std::size_t>(value));
  }
  return values;
}

double uncentred(const Encoding::Column& column, double value) {
  if (column.level < 0) return value;
  return value == column.level ? 1 : 0;
}

std::vector<double> encoded(const Encoding::Column& column, std::vector<double> values) {
  for (double& value : values) {
    value = std::isnan(value) ? 0 : (uncentred(column, value) - column.centre) / column.scale;
  }
  return values;
}

/// Sets the centre and scale; false for a constant. A column of two values keeps a step of 1.
bool learn_column(Encoding::Column& column, std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return false;
  for (double& value : values) value = uncentred(column, value);
  const auto range = std::ranges::minmax(values);
  // Summaries of a flat series differ only by rounding.
  if (!(range.max - range.min > 1e-12 * std::abs(range.max))) return false;
  const auto between = [&](double value) { return value != range.min && value != range.max; };
  column.centre = mean(values);
  column.scale =
      std::ranges::any_of(values, between) ? standard_deviation(values) : range.max - range.min;
  if (!std::isnormal(column.scale) || !std::isfinite(column.centre)) {
    throw InputError(fmt::format("The covariate {} has values too extreme to scale; correct them.",
                                 column.name));
  }
  return true;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoding::Term, variable, levels, breaks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoding::Column, name, term, level, centre, scale)

Encoding Encoding::learn(const CovariateValues& values, PatientList training) {
  Encoding encoding;
  encoding.series_ = values.series;
  if (!values.series.empty()) encoding.landmark_ = values.landmark;
  std::map<std::vector<double>, std::string> names;  // by their encoded training values
  for (const Covariate& given : values.variables) {
    const Covariate bins = given.breaks.empty() ? Covariate() : binned(given, given.breaks);
    const Covariate& variable = given.breaks.empty() ? given : bins;
    Term term{variable.name,
              variable.levels.empty() ? variable.levels : levels_seen(variable, training),
              given.breaks};
    const std::vector<double> held = term_values(variable, term, training);
    const std::size_t columns_before = encoding.columns_.size();
    const auto add = [&](std::string name, int level) {
      Column column{std::move(name), encoding.terms_.size(), level};
      if (!learn_column(column, held)) {
        encoding.notes_.push_back(
            fmt::format("The covariate {} does not vary, so it is left out.", column.name));
      } else if (const auto [first, added] = names.emplace(encoded(column, held), column.name);
                 !added) {
        encoding.notes_.push_back(fmt::format("The covariate {} repeats {}, which stands for both.",
                                              column.name, first->second));
      } else {
        encoding.columns_.push_back(std::move(column));
      }
    };
    if (term.levels.size() < 2) add(variable.name, -1);
    for (std::size_t level = 1; level < term.levels.size(); ++level) {
      const std::string& label = term.levels[level];
      add(variable.name + (!term.breaks.empty() && label.starts_with('>') ? "" : "=") + label,
          static_cast<int>(level));
    }
    if (encoding.columns_.size() > columns_before) encoding.terms_.push_back(std::move(term));
  }
  return encoding;
}

Encoding Encoding::learn(const CovariateValues& values) {
  return learn(values, every_patient(values));
}

Design Encoding::apply(const CovariateValues& values, PatientList patients) const {
  std::unordered_map<std::string_view, const Covariate*> by_name;
  for (const Covariate& variable : values.variables) by_name.emplace(variable.name, &variable);
  const std::size_t width = columns_.size();
  Design design{.values = std::vector<double>(patients.size() * width)};
  std::vector<double> held;
  for (std::size_t index = 0; index < width; ++index) {
    const Column& column = columns_[index];
    design.columns.push_back(column.name);
    if (index == 0 || column.term != columns_[index - 1].term) {
      const Term& term = terms_.at(column.term);
      const Covariate& variable = *by_name.at(term.variable);
      held = term.breaks.empty() ? term_values(variable, term, patients)
                                 : term_values(binned(variable, term.breaks), term, patients);
    }
    const std::vector<double> own = encoded(column, held);
    for (std::size_t row = 0; row < own.size(); ++row)
      design.values[row * width + index] = own[row];
  }
  return design;
}

std::vector<std::string> Encoding::cautions(const CovariateValues& values,
                                            std::size_t patients) const {
  std::vector<std::string> sentences(patients);
  const auto everyone = every_patient(values);
  for (const Term& term : terms_) {
    const Covariate& variable =
        *std::ranges::find(values.variables, term.variable, &Covariate::name);
    const std::vector<double> held =
        term.breaks.empty() ? term_values(variable, term, everyone) : variable.values;
    for (std::size_t i = 0; i < patients; ++i) {
      if (!std::isnan(held[i])) continue;
      if (!sentences[i].empty()) sentences[i] += ' ';
      sentences[i] +=
          std::isnan(variable.values[i])
              ? fmt::format("{} is missing, and taken as the fit's mean.", variable.name)
              : fmt::format("The fit saw no patient with {} = {}, so that counts as missing.",
                            variable.name,
                            variable.levels.at(static_cast<std::size_t>(variable.values[i])));
    }
  }
  return sentences;
}

Design Encoding::apply(const CovariateValues& values) const {
  return apply(values, every_patient(values));
}

std::string Encoding::to_json() const {
  nlohmann::json json{
      {"format", encoding_format}, {"terms", terms_}, {"columns", columns_}, {"series", series_}};
  if (std::isfinite(landmark_)) json["landmark"] = landmark_;
  return json.dump();
}

Encoding Encoding::from_json(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (json.at("format") > encoding_format) {
      throw InputError("The fit's covariates were saved by a newer nadir; upgrade, or fit again.");
    }
    Encoding encoding;
    json.at("terms").get_to(encoding.terms_);
    json.at("columns").get_to(encoding.columns_);
    json.at("series").get_to(encoding.series_);
    encoding.landmark_ = json.value("landmark", encoding.landmark_);
    return encoding;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(
        fmt::format("The fit's covariates are damaged ({}); fit again.", error.what()));
  }
}

}  // namespace nadir
