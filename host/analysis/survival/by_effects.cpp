// Kaplan-Meier curves, log-rank tests and Cox models, by each fitted effect.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "host/analysis/fit/methods.hpp"
#include "host/analysis/survival/survival_report.hpp"
#include "host/data/cells.hpp"
#include "host/io/csv_writer.hpp"
#include "host/report/axis_map.hpp"

namespace nadir {
namespace {

constexpr std::array<const char*, 2> split_names{"low", "high"};
constexpr std::array<const char*, 2> split_labels{"At or below the median", "Above the median"};
constexpr std::array<const char*, 2> split_rows{"Below", "Above"};
constexpr std::array split_colours{Colour::blue, Colour::vermilion};

/// One effect among the patients at risk.
struct EffectAnalysis {
  std::string name;
  double cut = undefined;
  std::vector<KaplanMeier> curves;  // low, high
  LogRank test;
  CoxFit split;
  CoxFit continuous;
};

EffectAnalysis analyse_effect(const SurvivalStudy& study, const FittedEffect& effect) {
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
  return {effect.name,
          cut,
          {KaplanMeier(groups[0]), KaplanMeier(groups[1])},
          log_rank(times, high),
          fit_cox(times, high),
          fit_cox(times, transformed)};
}

std::size_t event_count(const KaplanMeier& curve) {
  std::size_t events = 0;
  for (const KaplanMeier::Step& step : curve.steps()) events += step.events;
  return events;
}

std::string p_value_text(double p_value) {
  if (std::isnan(p_value)) return "not defined";
  return p_value < 0.001 ? "p < 0.001" : fmt::format("p = {:#.2g}", p_value);
}

Interval hazard_ratio(const CoxFit& fit, double mass) {
  const double reach = normal_quantile((1 + mass) / 2) * fit.standard_error;
  return {std::exp(fit.coefficient - reach), std::exp(fit.coefficient),
          std::exp(fit.coefficient + reach)};
}

void write_effects(const SurvivalStudy& study, const std::vector<FittedEffect>& effects,
                   Result& result) {
  std::vector<std::string> columns{"patient", "time", "event"};
  for (const FittedEffect& effect : effects) columns.push_back(effect.name);
  CsvWriter csv(result.file("effects.csv"), columns);
  for (std::size_t i = 0; i < study.times.size(); ++i) {
    const auto& time = study.times[i];
    csv.cell(study.cohort.patients[i].id);
    csv.cell(time ? time->time : undefined);
    csv.cell(time ? static_cast<double>(time->event) : undefined);
    for (const FittedEffect& effect : effects) csv.cell(effect.natural[i]);
    csv.end_row();
  }
  csv.close();
}

void write_curves(const std::vector<EffectAnalysis>& analyses, double mass, Result& result) {
  CsvWriter csv(result.file("curves.csv"), {"effect", "group", "time", "at_risk", "events",
                                            "censored", "survival", "lower", "upper"});
  for (const EffectAnalysis& analysis : analyses) {
    for (std::size_t group = 0; group < 2; ++group) {
      for (const KaplanMeier::Step& step : analysis.curves[group].steps()) {
        const Interval interval = survival_interval(step, mass);
        csv.row(analysis.name, split_names.at(group), step.time, step.at_risk, step.events,
                step.censored, step.survival, interval.lower, interval.upper);
      }
    }
  }
  csv.close();
}

void write_cox(const std::vector<EffectAnalysis>& analyses, double mass, Result& result) {
  CsvWriter csv(result.file("cox.csv"),
                {"effect", "term", "patients", "events", "cut", "coefficient", "se", "hazard_ratio",
                 "lower", "upper", "p_value", "log_rank", "log_rank_p", "note"});
  for (const EffectAnalysis& analysis : analyses) {
    const auto write = [&](const char* term, double cut, const CoxFit& fit, const LogRank& test) {
      const Interval ratio = hazard_ratio(fit, mass);
      csv.row(analysis.name, term, analysis.curves[0].at_risk(0) + analysis.curves[1].at_risk(0),
              event_count(analysis.curves[0]) + event_count(analysis.curves[1]), cut,
              fit.coefficient, fit.standard_error, ratio.middle, ratio.lower, ratio.upper,
              fit.p_value, test.chi_squared, test.p_value, fit.note.empty() ? test.note : fit.note);
    };
    write("above-median", analysis.cut, analysis.split, analysis.test);
    write("continuous", undefined, analysis.continuous, {});
  }
  csv.close();
}

void add_survival_curve(Panel& panel, const KaplanMeier& curve, std::size_t group, double mass) {
  if (curve.steps().empty()) return;
  Layer steps{Mark::step, split_labels.at(group), {0}, {1}, {1}, {1}, {}, split_colours.at(group)};
  Layer censored{.mark = Mark::crosses, .colour = steps.colour};
  for (const KaplanMeier::Step& step : curve.steps()) {
    if (step.censored > 0) {
      censored.x.push_back(step.time);
      censored.y.push_back(significant(step.survival));
    }
    if (step.events == 0 && &step != &curve.steps().back()) continue;
    const Interval interval = survival_interval(step, mass);
    steps.x.push_back(step.time);
    steps.y.push_back(significant(step.survival));
    steps.lower.push_back(significant(interval.lower));
    steps.upper.push_back(significant(interval.upper));
  }
  panel.layers.push_back(std::move(steps));
  panel.layers.push_back(std::move(censored));
}

Panel survival_panel(const EffectAnalysis& analysis, const SurvivalSettings& settings) {
  Panel panel{
      fmt::format("{} (log-rank {})", analysis.name, p_value_text(analysis.test.p_value)),
      {.label = settings.landmark ? "Days since the landmark" : "Days of treatment", .min = 0},
      {.label = "Share free of the event", .min = 0, .max = 1}};
  for (std::size_t group = 0; group < 2; ++group)
    add_survival_curve(panel, analysis.curves[group], group, settings.interval);
  const std::vector<Tick> ticks = AxisMap(panel, Direction::across).ticks(4.5);
  for (std::size_t group = 0; group < 2; ++group) {
    Layer counts{
        .mark = Mark::counts, .label = split_rows.at(group), .colour = split_colours.at(group)};
    for (const Tick& tick : ticks) {
      counts.x.push_back(tick.value);
      counts.y.push_back(static_cast<double>(analysis.curves[group].at_risk(tick.value)));
    }
    panel.layers.push_back(std::move(counts));
  }
  return panel;
}

ResultTable groups_table(const std::vector<EffectAnalysis>& analyses) {
  ResultTable table{
      {"Effect", "Group", "Patients", "Events", "Median time (days)"}, {}, "The groups"};
  for (const EffectAnalysis& analysis : analyses) {
    for (std::size_t group = 0; group < 2; ++group) {
      const KaplanMeier& curve = analysis.curves[group];
      const double time = median_survival(curve);
      table.rows.push_back(
          {analysis.name, (group == 0 ? "≤ " : "> ") + readable(analysis.cut), curve.at_risk(0),
           event_count(curve),
           std::isnan(time) && curve.at_risk(0) > 0 ? Datum("not reached") : Datum(time)});
    }
  }
  return table;
}

/// One row of each a model, and a finding for each that has no estimate.
std::pair<ResultTable, Figure> hazard_ratios(const std::vector<EffectAnalysis>& analyses,
                                             double mass, Report& report) {
  ResultTable table{
      {"Term", "Hazard ratio", fmt::format("{:g}%", 50 * (1 - mass)),
       fmt::format("{:g}%", 50 * (1 + mass)), "Wald p"},
      {},
      "Cox models",
      "Each row is a model of its own. rho_s is negative, so above its median means slower decay."};
  Panel panel{.x = {"Hazard ratio", AxisScale::log},
              .y = category_axis("", {}),
              .layers = {vertical_rule(1)}};
  Layer forest{.mark = Mark::forest};
  std::map<std::string, std::vector<std::string>> lacking;  // terms, by the reason
  const auto add = [&](const std::string& term, const CoxFit& fit) {
    const Interval ratio = hazard_ratio(fit, mass);
    table.rows.push_back({term, ratio.middle, ratio.lower, ratio.upper, fit.p_value});
    panel.y.categories.push_back(term);
    forest.y.push_back(static_cast<double>(forest.x.size()));
    forest.x.push_back(ratio.middle);
    forest.lower.push_back(ratio.lower);
    forest.upper.push_back(ratio.upper);
    if (!fit.note.empty()) lacking[fit.note].push_back(term);
  };
  for (const auto& analysis : analyses) add(analysis.name + " above its median", analysis.split);
  for (const auto& analysis : analyses)
    add(transformed_name(analysis.name) + " per unit", analysis.continuous);
  panel.layers.push_back(std::move(forest));
  for (const auto& [reason, terms] : lacking) {
    report.findings.push_back(
        fmt::format("No hazard ratio for {}: {}.",
                    terms.size() == table.rows.size() ? "any effect" : short_list(terms), reason));
  }
  return {table,
          {"hazard_ratios",
           "Hazard ratios",
           fmt::format("With {:g}% intervals.", 100 * mass),
           {panel}}};
}

}  // namespace

ReportSection survival_by_effects(const SurvivalStudy& study,
                                  const std::vector<FittedEffect>& effects, Result& result) {
  const double mass = study.settings.interval;
  std::vector<EffectAnalysis> analyses;
  for (const FittedEffect& effect : effects) analyses.push_back(analyse_effect(study, effect));
  write_effects(study, effects, result);
  write_curves(analyses, mass, result);
  write_cox(analyses, mass, result);

  const auto& first = analyses.front().curves;
  const std::size_t at_risk = first[0].at_risk(0) + first[1].at_risk(0);
  const std::size_t events = event_count(first[0]) + event_count(first[1]);
  result.record("at_risk", at_risk);
  result.record("events", events);
  result.report.findings.push_back(fmt::format("{} among {} at risk. The event is {}.",
                                               counted(events, "event"),
                                               counted(at_risk, "patient"), study.event));
  if (events > 0 && events < 10)
    result.report.findings.emplace_back(
        "With fewer than 10 events, the intervals and p-values are rough.");

  Figure curves{
      "kaplan_meier", "Time to the event, by each effect's posterior median",
      fmt::format("Kaplan-Meier estimates with {:g}% bands; crosses mark censoring.", 100 * mass)};
  if (at_risk > 0) {
    for (const EffectAnalysis& analysis : analyses)
      curves.panels.push_back(survival_panel(analysis, study.settings));
  }
  const auto [table, forest] = hazard_ratios(analyses, mass, result.report);
  result.show(table);
  return {"Survival", {std::move(curves), groups_table(analyses), table, forest}};
}

}  // namespace nadir
