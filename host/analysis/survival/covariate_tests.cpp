// Compares the fitted effects between the two levels of each binary covariate.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "host/analysis/survival/comparisons.hpp"
#include "host/data/cells.hpp"

namespace nadir {
namespace {

struct BinaryCovariate {
  std::string name;
  std::array<std::string, 2> levels;                 // the reference first
  std::array<std::vector<std::size_t>, 2> patients;  // those with a missing value are in neither
};

std::optional<BinaryCovariate> as_binary(const Covariate& covariate) {
  if (covariate.breaks.size() > 1) return std::nullopt;
  BinaryCovariate binary{covariate.name};
  double threshold = 0;
  if (covariate.breaks.empty()) {
    std::set<double> seen;
    for (const double value : covariate.values) {
      if (!std::isnan(value) && seen.insert(value).second && seen.size() > 2) return std::nullopt;
    }
    if (seen.size() < 2) return std::nullopt;
    const auto label = [&](double value) {
      return covariate.levels.empty() ? fmt::format("{}", value)
                                      : covariate.levels.at(static_cast<std::size_t>(value));
    };
    threshold = *seen.rbegin();
    binary.levels = {label(*seen.begin()), label(threshold)};
  } else {
    threshold = covariate.breaks.front();
    binary.levels = {fmt::format("<{}", threshold), fmt::format(">={}", threshold)};
  }
  for (std::size_t i = 0; i < covariate.values.size(); ++i) {
    if (!std::isnan(covariate.values[i]))
      binary.patients.at(covariate.values[i] >= threshold ? 1 : 0).push_back(i);
  }
  return binary;
}

/// Its row lacks the two columns that depend on the other tests.
void test_effect(Survival& study, const BinaryCovariate& covariate, const FittedEffect& effect) {
  const SurvivalOptions& options = study.options;
  const auto& values = options.scale == EffectScale::natural ? effect.natural : effect.transformed;
  std::array<std::vector<double>, 2> groups;
  for (std::size_t level = 0; level < 2; ++level) {
    for (const std::size_t patient : covariate.patients.at(level))
      groups.at(level).push_back(values[patient]);
  }
  const MeanDifference means = compare_means(groups[1], groups[0], options.variances);
  const double reach =
      student_t_quantile((1 + options.interval) / 2, means.degrees) * means.standard_error;
  const Interval difference{means.difference - reach, means.difference, means.difference + reach};
  const auto& [reference, level] = covariate.levels;
  study.tests.push_back({fmt::format("{}: {} vs {}", covariate.name, level, reference), effect.name,
                         difference, means.p_value});
  study.tables.tests.rows.push_back(
      {covariate.name, effect.name, level, reference, groups[1].size(), groups[0].size(),
       means.difference, difference.lower, difference.upper,
       means.difference / means.standard_error, means.degrees, means.p_value, means.note});
}

}  // namespace

void test_covariates(Survival& study) {
  ResultTable& table = study.tables.tests;
  table.columns = {"covariate",   "effect",     "level",   "reference", "n",
                   "n_reference", "difference", "lower",   "upper",     "t",
                   "df",          "p_value",    "q_value", "discovery", "note"};
  std::vector<std::string> others;
  for (const Covariate& covariate : study.covariates) {
    if (const auto binary = as_binary(covariate)) {
      for (const FittedEffect& effect : study.effects) test_effect(study, *binary, effect);
    } else {
      others.push_back(covariate.name);
    }
  }
  std::vector<double> p_values;
  for (const CovariateTest& test : study.tests) p_values.push_back(test.p_value);
  const std::vector<double> q_values = benjamini_hochberg(p_values);
  const double rate = study.options.false_discovery_rate;
  for (std::size_t i = 0; i < q_values.size(); ++i) {
    const double q = study.tests[i].q_value = q_values[i];
    std::vector<Datum>& row = table.rows[i];
    row.insert(row.end() - 1, {q, std::isnan(q) ? Datum() : Datum(q <= rate)});
  }

  std::vector<std::string>& findings = study.findings.verdict;
  if (!others.empty()) {
    findings.push_back("Not tested, since they do not have two levels: " + short_list(others) +
                       ". --breaks NAME:X cuts a number in two.");
  }
  const auto found =
      std::count_if(q_values.begin(), q_values.end(), [rate](double q) { return q <= rate; });
  const auto lacking =
      std::count_if(q_values.begin(), q_values.end(), [](double q) { return std::isnan(q); });
  findings.push_back(
      study.covariates.empty()
          ? "No covariate was tested; --patients FILE --covariates all tests the binary ones."
          : fmt::format("Covariate tests with q ≤ {}: {} of {}{}.", rate, found,
                        std::ssize(q_values) - lacking,
                        lacking > 0
                            ? fmt::format("; {} could not be made, and tests.csv says why", lacking)
                            : ""));
}

}  // namespace nadir
