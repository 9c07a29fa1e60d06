// Compares the fitted effects between the two levels of each binary covariate.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "host/analysis/fit/methods.hpp"
#include "host/analysis/survival/survival_report.hpp"
#include "host/data/cells.hpp"
#include "host/io/csv_writer.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_tests_drawn = 20;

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

struct CovariateTest {
  const BinaryCovariate* covariate;
  std::string effect;
  MeanDifference means;
  Interval interval;
  double q_value = undefined;

  std::string contrast() const {
    return fmt::format("{}: {} vs {}", covariate->name, covariate->levels[1], covariate->levels[0]);
  }
};

CovariateTest test_effect(const BinaryCovariate& covariate, const FittedEffect& effect,
                          const SurvivalSettings& settings) {
  const auto& values = settings.scale == EffectScale::natural ? effect.natural : effect.transformed;
  std::array<std::vector<double>, 2> groups;
  for (std::size_t level = 0; level < 2; ++level) {
    for (const std::size_t patient : covariate.patients.at(level))
      groups.at(level).push_back(values[patient]);
  }
  const MeanDifference means = compare_means(groups[1], groups[0], settings.variances);
  const double reach =
      student_t_quantile((1 + settings.interval) / 2, means.degrees) * means.standard_error;
  return {&covariate,
          effect.name,
          means,
          {means.difference - reach, means.difference, means.difference + reach}};
}

void write_tests(const std::vector<CovariateTest>& tests, double rate, Result& result) {
  CsvWriter csv(result.file("tests.csv"),
                {"covariate", "effect", "level", "reference", "n", "n_reference", "difference",
                 "lower", "upper", "t", "df", "p_value", "q_value", "discovery", "note"});
  for (const CovariateTest& test : tests) {
    const BinaryCovariate& covariate = *test.covariate;
    csv.row(covariate.name, test.effect, covariate.levels[1], covariate.levels[0],
            covariate.patients[1].size(), covariate.patients[0].size(), test.means.difference,
            test.interval.lower, test.interval.upper,
            test.means.difference / test.means.standard_error, test.means.degrees,
            test.means.p_value, test.q_value,
            std::isnan(test.q_value) ? Datum() : Datum(test.q_value <= rate), test.means.note);
  }
  csv.close();
}

std::string compared_name(const std::string& effect, EffectScale scale) {
  return scale == EffectScale::natural ? effect : transformed_name(effect);
}

/// `tests` are in the order of their p-values.
Panel difference_forest(const std::vector<CovariateTest>& tests, const std::string& effect,
                        const SurvivalSettings& settings) {
  Panel panel{effect,
              {"Difference in " + compared_name(effect, settings.scale)},
              category_axis("", {}),
              {vertical_rule(0)}};
  for (const CovariateTest& test : tests) {
    if (test.effect != effect || panel.y.categories.size() == most_tests_drawn) continue;
    const bool found = test.q_value <= settings.false_discovery_rate;
    // Unlabelled layers share their row's centre line.
    panel.layers.push_back({Mark::forest,
                            "",
                            {test.interval.middle},
                            {static_cast<double>(panel.y.categories.size())},
                            {test.interval.lower},
                            {test.interval.upper},
                            {},
                            found ? Colour::vermilion : Colour::grey});
    panel.y.categories.push_back(test.contrast() + (found ? " *" : ""));
  }
  return panel;
}

ReportSection tests_section(std::vector<CovariateTest> tests,
                            const std::vector<FittedEffect>& effects,
                            const SurvivalSettings& settings) {
  std::erase_if(tests, [](const CovariateTest& test) { return std::isnan(test.means.p_value); });
  if (tests.empty()) return {};
  std::stable_sort(tests.begin(), tests.end(),
                   [](auto& a, auto& b) { return a.means.p_value < b.means.p_value; });
  Figure figure{
      "covariate_tests", "Effects by covariate",
      fmt::format("Differences of the mean posterior median, with unadjusted {:g}% intervals, for "
                  "up to {} covariates with the smallest p-values. A star marks q ≤ {}.",
                  100 * settings.interval, most_tests_drawn, settings.false_discovery_rate)};
  for (const FittedEffect& effect : effects)
    figure.panels.push_back(difference_forest(tests, effect.name, settings));
  ResultTable table{{"Covariate", "Effect", "Difference", "Lower", "Upper", "p", "q"},
                    {},
                    "The tests with the smallest p-values",
                    "tests.csv holds them all."};
  for (const CovariateTest& test :
       std::span(tests).first(std::min(tests.size(), most_tests_drawn))) {
    table.rows.push_back({test.contrast(), compared_name(test.effect, settings.scale),
                          test.interval.middle, test.interval.lower, test.interval.upper,
                          test.means.p_value, test.q_value});
  }
  return {"Covariates", {std::move(figure), std::move(table)}};
}

}  // namespace

ReportSection covariate_tests(const SurvivalStudy& study, const std::vector<FittedEffect>& effects,
                              Result& result) {
  std::vector<BinaryCovariate> binaries;
  std::vector<std::string> others;
  for (const Covariate& covariate : study.covariates) {
    if (auto binary = as_binary(covariate)) {
      binaries.push_back(std::move(*binary));
    } else {
      others.push_back(covariate.name);
    }
  }
  std::vector<CovariateTest> tests;
  std::vector<double> p_values;
  for (const BinaryCovariate& covariate : binaries) {
    for (const FittedEffect& effect : effects) {
      p_values.push_back(
          tests.emplace_back(test_effect(covariate, effect, study.settings)).means.p_value);
    }
  }
  const std::vector<double> q_values = benjamini_hochberg(p_values);
  for (std::size_t i = 0; i < tests.size(); ++i) tests[i].q_value = q_values[i];
  const double rate = study.settings.false_discovery_rate;
  write_tests(tests, rate, result);

  std::vector<std::string>& findings = result.report.findings;
  result.add_findings(study.notes);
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
                        std::ssize(tests) - lacking,
                        lacking > 0
                            ? fmt::format("; {} could not be made, and tests.csv says why", lacking)
                            : ""));
  return tests_section(std::move(tests), effects, study.settings);
}

}  // namespace nadir
