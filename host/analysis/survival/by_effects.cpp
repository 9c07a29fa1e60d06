// Kaplan-Meier curves, log-rank tests and Cox models, by each fitted effect.

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>

#include "host/analysis/fit/fit_curve.hpp"
#include "host/analysis/survival/comparisons.hpp"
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
      transformed_name(effect.name) + " per unit",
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

}  // namespace nadir
