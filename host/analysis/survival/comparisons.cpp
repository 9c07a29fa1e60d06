// Compares survival by each fitted effect, and the effects by covariate.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "host/analysis/survival/survival.hpp"
#include "host/data/cells.hpp"

namespace nadir {
namespace {

std::pair<std::size_t, std::size_t> patients_and_events(const MedianSplit& split) {
  return {split.curves[0].at_risk(0) + split.curves[1].at_risk(0),
          event_count(split.curves[0]) + event_count(split.curves[1])};
}

/// Adds a Cox model of the latest split's patients to the table, and gives its ratio.
Interval add_cox_row(Survival& study, const char* term, double cut, const CoxFit& fit,
                     const LogRank& test) {
  const double reach = normal_quantile((1 + study.options.interval) / 2) * fit.standard_error;
  const Interval ratio{std::exp(fit.coefficient - reach), std::exp(fit.coefficient),
                       std::exp(fit.coefficient + reach)};
  const auto [patients, events] = patients_and_events(study.splits.back());
  study.tables.cox.rows.push_back({study.splits.back().effect, term, patients, events, cut,
                                   fit.coefficient, fit.standard_error, ratio.middle, ratio.lower,
                                   ratio.upper, fit.p_value, test.chi_squared, test.p_value,
                                   fit.note.empty() ? test.note : fit.note});
  return ratio;
}

void compare_by_effect(Survival& study, std::size_t index) {
  const FittedEffect& effect = study.effects[index];
  std::vector<EventTime> times;
  std::vector<double> natural;
  std::vector<double> transformed;
  for (std::size_t i = 0; i < study.times.size(); ++i) {
    if (!study.times[i]) continue;
    times.push_back(*study.times[i]);
    natural.push_back(effect.natural[i]);
    transformed.push_back(effect.transformed[i]);
  }
  const double cut = median(natural);
  std::vector<double> high;
  std::array<std::vector<EventTime>, 2> groups;
  for (std::size_t i = 0; i < times.size(); ++i) {
    high.push_back(natural[i] > cut ? 1 : 0);
    groups.at(natural[i] > cut ? 1 : 0).push_back(times[i]);
  }
  const LogRank test = log_rank(times, high);
  study.splits.push_back(
      {effect.name, cut, {KaplanMeier(groups[0]), KaplanMeier(groups[1])}, test});
  const CoxFit split = fit_cox(times, high);
  study.hazard_ratios[index] = {effect.name + " above its median",
                                add_cox_row(study, "above-median", cut, split, test), split.p_value,
                                split.note};
  const CoxFit per_unit = fit_cox(times, transformed);
  study.hazard_ratios[study.effects.size() + index] = {
      effect.transformed_name + " per unit",
      add_cox_row(study, "continuous", undefined, per_unit, {}), per_unit.p_value, per_unit.note};
}

ResultTable patient_effects_table(const Survival& study) {
  ResultTable table{.columns = {"patient", "time", "event"}};
  for (const FittedEffect& effect : study.effects) table.columns.push_back(effect.name);
  for (std::size_t i = 0; i < study.times.size(); ++i) {
    const auto& time = study.times[i];
    table.rows.push_back({study.cohort.patients[i].id, time ? time->time : undefined,
                          time ? static_cast<double>(time->event) : undefined});
    for (const FittedEffect& effect : study.effects) table.rows[i].emplace_back(effect.natural[i]);
  }
  return table;
}

ResultTable kaplan_meier_table(const Survival& study) {
  ResultTable table{.columns = {"effect", "group", "time", "at_risk", "events", "censored",
                                "survival", "lower", "upper"}};
  for (const MedianSplit& split : study.splits) {
    for (std::size_t group = 0; group < 2; ++group) {
      for (const KaplanMeier::Step& step : split.curves[group].steps()) {
        const Interval interval = survival_interval(step, study.options.interval);
        table.rows.push_back({split.effect, group == 0 ? "low" : "high", step.time, step.at_risk,
                              step.events, step.censored, step.survival, interval.lower,
                              interval.upper});
      }
    }
  }
  return table;
}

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

void compare_by_effects(Survival& study) {
  study.tables.effects = patient_effects_table(study);
  study.tables.cox.columns = {"effect",      "term",     "patients",     "events", "cut",
                              "coefficient", "se",       "hazard_ratio", "lower",  "upper",
                              "p_value",     "log_rank", "log_rank_p",   "note"};
  study.hazard_ratios.resize(2 * study.effects.size());
  for (std::size_t k = 0; k < study.effects.size(); ++k) compare_by_effect(study, k);
  study.tables.curves = kaplan_meier_table(study);

  const auto [at_risk, events] = patients_and_events(study.splits.front());
  Findings& findings = study.findings;
  findings.facts.insert({{"at_risk", at_risk}, {"events", events}});
  findings.verdict.push_back(fmt::format("{} among {} at risk. The event is {}.",
                                         counted(events, "event"), counted(at_risk, "patient"),
                                         study.event));
  if (events > 0 && events < 10) {
    findings.verdict.emplace_back(
        "With fewer than 10 events, the intervals and p-values are rough.");
  }
  std::map<std::string, std::vector<std::string>> lacking;  // terms, by the reason
  for (const HazardRatio& model : study.hazard_ratios) {
    if (!model.note.empty()) lacking[model.note].push_back(model.term);
  }
  for (const auto& [reason, terms] : lacking) {
    const bool all = terms.size() == study.hazard_ratios.size();
    findings.verdict.push_back(
        fmt::format("No hazard ratio for {}: {}.", all ? "any effect" : short_list(terms), reason));
  }
}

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
  const auto found = std::ranges::count_if(q_values, [rate](double q) { return q <= rate; });
  const auto lacking = std::ranges::count_if(q_values, [](double q) { return std::isnan(q); });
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
