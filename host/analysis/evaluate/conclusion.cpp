// What a study's finished replicates come to: its scores, its tables and its verdict.
#include <fmt/format.h>

#include <cmath>

#include "host/analysis/evaluate/evaluate.hpp"

namespace nadir {
namespace {

using TableRow = std::vector<Datum>;

template <class Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The rows of these tables hold a MetricSummary between their own cells.
ResultTable summaries(std::vector<std::string> before, const std::vector<std::string>& after = {}) {
  before.insert(before.end(), {"mean", "lower", "upper", "replicates", "missing", "reason"});
  return {joined(std::move(before), after)};
}

void add_row(ResultTable& table, TableRow row, const MetricSummary& summary,
             const TableRow& after = {}) {
  row.insert(row.end(), {summary.mean, summary.lower, summary.upper, summary.replicates,
                         summary.missing, summary.reason});
  table.rows.push_back(joined(std::move(row), after));
}

std::vector<MetricChoice> metrics_of(Contrast contrast, const EvaluateOptions& options) {
  return contrast.baseline ? all_metrics_under(options.threshold) : model_metrics(options);
}

void tabulate_by_landmark(std::map<std::string, ResultTable>& tables, const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  auto& metrics = tables["metrics"] = summaries({"landmark", "model", "metric"}, {"few_events"});
  auto& thresholds = tables["thresholds"] =
      summaries({"landmark", "model", "rule", "metric"}, {"uses_test_labels"});
  auto& differences = tables["differences"] =
      summaries({"landmark", "model", "baseline", "metric"}, {"few_events"});
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    for (const Contrast& contrast : contrasts(options)) {
      TableRow key{options.landmarks[l], options.model_name(contrast.model)};
      if (contrast.baseline) key.emplace_back(options.model_name(*contrast.baseline));
      for (const MetricChoice metric : metrics_of(contrast, options)) {
        add_row(contrast.baseline ? differences : metrics, joined(key, {metric.name}),
                scores.summary(l, contrast, metric), {scores.few_events(l)});
      }
      if (contrast.baseline) continue;
      for (std::size_t index = 0; index < threshold_rule_names.size(); ++index) {
        const auto rule = static_cast<ThresholdRule>(index);
        for (const MetricChoice metric : decision_metrics_under(rule)) {
          add_row(thresholds, joined(key, {threshold_rule_names[index], metric.name}),
                  scores.summary(l, contrast, metric), {uses_test_labels(rule)});
        }
      }
    }
  }
}

void tabulate_overall(std::map<std::string, ResultTable>& tables, const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  auto& overall = tables["overall"] = summaries({"model", "baseline", "metric"});
  auto& calibration = tables["calibration"] =
      summaries({"model", "from", "to", "forecasts", "expected"});
  for (const Contrast& contrast : contrasts(options)) {
    const std::string model = options.model_name(contrast.model);
    const std::string baseline = contrast.baseline ? options.model_name(*contrast.baseline) : "";
    for (const MetricChoice metric : metrics_of(contrast, options)) {
      add_row(overall, {model, baseline, metric.name}, scores.summary({}, contrast, metric));
    }
    if (contrast.baseline) continue;
    for (std::size_t k = 0; const CalibrationBin& bin : scores.calibration(contrast.model)) {
      add_row(calibration,
              {model, calibration_edges.at(k), calibration_edges.at(k + 1), bin.forecasts,
               bin.expected},
              bin.observed);
      ++k;
    }
  }
}

ResultTable decision_table(const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  ResultTable table = summaries({"model", "threshold"});
  const auto add_curve = [&](const std::string& name, std::optional<std::size_t> model) {
    for (std::size_t k = 0; const MetricSummary& benefit : scores.net_benefit(model))
      add_row(table, {name, decision_threshold(k++)}, benefit);
  };
  add_curve("everyone", {});
  for (std::size_t model = 0; model < options.models.size(); ++model)
    add_curve(options.model_name(model), model);
  return table;
}

ResultTable at_risk_table(const ResultTable& cohort, const StudyScores& scores) {
  ResultTable table{
      .columns = joined(cohort.columns, {"test_at_risk", "test_events", "few_events"}),
      .rows = cohort.rows,
      .title = "Numbers at risk"};
  for (std::size_t l = 0; l < table.rows.size(); ++l) {
    const TestCounts counts = scores.counts(l);
    table.rows[l].insert(table.rows[l].end(),
                         {counts.at_risk, counts.events, scores.few_events(l)});
  }
  return table;
}

/// A limit that was not given differs between replicates, and fits.csv has each.
std::string describe_zeros(const FitRecord& fit, const ModelOptions& model,
                           const std::string& unit) {
  if (model.censoring == Censoring::exact) return "an exact value";
  const std::string limit =
      fit.zero_limit > 0 && !model.error.zero_limit
          ? "a limit chosen from the training patients"
          : fmt::format("{:.3g}{}{}", fit.zero_limit, unit.empty() ? "" : " ", unit);
  return "censored at " + limit + (fit.false_zeros ? " unless it was a false zero" : "");
}

/// Tabulates and tallies each replicate as it is read, since all of them may not fit in memory.
class ReplicateTables {
 public:
  ReplicateTables(Evaluation& evaluation, const FinishedUnits& units)
      : evaluation_(evaluation), options_(evaluation.scores->options()) {
    const auto table = [&](const char* name, const std::vector<std::string>& columns) {
      return units.long_table(evaluation.tables, name,
                              joined({"replicate", "landmark", "model"}, columns));
    };
    std::vector<std::string> metrics;
    for (const MetricChoice metric : model_metrics(options_)) metrics.emplace_back(metric.name);
    scores_ = table("replicates", metrics);
    fits_ = table("fits", FitRecord::columns());
    forecasts_ =
        table("forecasts", {"patient", "probability", "outcome", "weight", "status", "mcse"});
  }

  /// The replicate must be the latest that the scores took.
  void add(std::size_t number, const ReplicateResult& replicate) {
    for (std::size_t l = 0; l < options_.landmarks.size(); ++l) {
      for (std::size_t model = 0; model < options_.models.size(); ++model) {
        const TableRow key{number, options_.landmarks[l], options_.model_name(model)};
        const ModelForecasts& forecasts = replicate.landmarks[l].models[model];
        TableRow row = key;
        for (const MetricChoice metric : model_metrics(options_))
          row.emplace_back(evaluation_.scores->latest(l, model, metric));
        scores_(row);
        for (std::size_t i = 0; i < replicate.test_patients.size(); ++i) {
          const WindowOutcome& outcome = replicate.landmarks[l].outcomes[i];
          const double label = outcome.status == WindowStatus::event ? 1 : 0;
          row.resize(key.size());
          row.insert(row.end(), {replicate.test_patients[i], forecasts.probability[i],
                                 outcome.known() ? label : undefined, outcome.weight,
                                 status_name(outcome.status), as_single(forecasts.mcse[i])});
          forecasts_(row);
        }
        if (forecasts.fit) add_fit(key, l * options_.models.size() + model, *forecasts.fit);
      }
    }
  }

 private:
  void add_fit(const TableRow& key, std::size_t at, const FitRecord& fit) {
    fits_(joined(key, fit.row()));
    FitTally& tally = evaluation_.fits;
    ++tally.fits;
    tally.extended += fit.retunes > 0 ? 1 : 0;
    tally.sampler = fit.sampler;
    tally.errors.insert(fit.error);
    tally.tails.insert(fit.tails == name_of(Tails::student) ? "Student" : fit.tails);
    tally.zeros.insert(describe_zeros(fit, options_.model, evaluation_.cohort.unit));
    if (!fit.converged) tally.failures.rows.push_back(joined(key, {fit.shortfall}));
    tally.worst_r_hat[at] = std::fmax(tally.worst_r_hat[at], fit.r_hat);
    tally.least_ess[at] = std::fmin(tally.least_ess[at], std::fmin(fit.ess_bulk, fit.ess_tail));
    tally.worst_mcse[at] = std::fmax(tally.worst_mcse[at], fit.mcse);
  }

  Evaluation& evaluation_;
  const EvaluateOptions& options_;
  RowSink scores_, fits_, forecasts_;
};

Findings judge_fits(const FitTally& tally, double failed_share) {
  const std::size_t failed = tally.failures.rows.size();
  Findings findings{.facts = {{"fits", tally.fits}, {"failed_fits", failed}}};
  if (tally.fits == 0) return findings;
  const std::string errors = fmt::format("{}", fmt::join(tally.errors, " or "));
  findings.facts.insert({{"sampler", tally.sampler}, {"error", errors}});
  if (tally.errors.size() > 1) {
    findings.verdict.push_back(fmt::format(
        "Replicates chose {} error from their training patients; --error fixes one.", errors));
  }
  const std::string sentence = fmt::format(
      "{} of {} did not converge; their forecasts are in the metrics, and fits.csv says why.",
      failed, counted(tally.fits, "fit"));
  if (failed == 0) {
    findings.verdict.push_back(
        fmt::format("Converged: {} of {}.", tally.fits, counted(tally.fits, "fit")));
  } else if (static_cast<double>(failed) > failed_share * static_cast<double>(tally.fits)) {
    findings.shortfalls.push_back(
        sentence + " Try a longer --warmup, or --draws auto with --set sampler.retunes=8.");
  } else {
    findings.verdict.push_back(sentence);
  }
  return findings;
}

/// The fullest model comes first.
std::vector<std::string> skill_findings(const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  std::vector<std::string> findings;
  for (std::size_t model = options.models.size(); model-- > 0;) {
    if (options.models[model] == StudyModel::constant) continue;
    std::vector<std::string> parts;
    for (const auto& [metric, comparator] : skills(options)) {
      const MetricSummary skill = scores.summary({}, {model}, metric);
      if (comparator == model || std::isnan(skill.mean)) continue;
      parts.push_back(with_interval(skill) + " against " + options.model_name(comparator));
    }
    if (parts.empty()) continue;
    findings.push_back(
        fmt::format("Skill of {}: {}.", options.model_name(model), fmt::join(parts, ", and ")));
  }
  if (!findings.empty()) {
    findings.push_back(fmt::format(
        "Skill is 1 less the ratio of Brier scores, so above 0 beats the comparator; with {}.",
        scores.describe_intervals()));
  }
  return findings;
}

std::string correction_finding(std::vector<double> weights) {
  const std::string all = counted(weights.size(), "replicate");
  std::erase(weights, 0.0);
  if (weights.empty())
    return fmt::format("The correction acted in 0 of {}, so the forecasts are the curve's own.",
                       all);
  return fmt::format("The correction acted in {} of {}, with a mean weight of {:.2f} in those.",
                     weights.size(), all, mean(weights));
}

void add_study_findings(std::vector<std::string>& findings, const StudyScores& scores,
                        const FitTally& tally) {
  const EvaluateOptions& options = scores.options();
  if (!tally.correction_weights.empty())
    findings.push_back(correction_finding(tally.correction_weights));
  const auto overall = [&](std::size_t model, std::string_view name) {
    return scores.summary({}, {model}, probability_metric(name)).mean;
  };
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    const double off = std::abs(overall(model, "calibration"));
    if (std::isnan(off)) continue;
    findings.push_back(
        fmt::format("The {} model forecast {:.1f}% on average, and {:.1f}% had an event{}.",
                    options.model_name(model), 100 * overall(model, "expected"),
                    100 * overall(model, "observed"),
                    off > options.calibration_tolerance ? ": it is not calibrated" : ""));
  }
  findings.push_back(options.further_events.empty()
                         ? "The outcome is marker progression only."
                         : fmt::format("The outcome is marker progression or {}.",
                                       fmt::join(options.further_events, " or ")));
  const std::string few = landmarks_where(options, [&](auto l) { return scores.few_events(l); });
  if (!few.empty()) {
    findings.push_back(
        fmt::format("An average test set has fewer than {:g} events at landmarks {}.",
                    options.few_events, few));
  }
  const std::string blank = landmarks_where(options, [&](auto l) {
    return scores.summary(l, {options.models.size() - 1}, probability_metric("auc")).replicates ==
           0;
  });
  if (!blank.empty()) {
    findings.push_back(
        fmt::format("No replicate has an AUC at landmarks {}; metrics.csv says why.", blank));
  }
  if (tally.unfitted_replicates > 0) {
    findings.push_back(
        fmt::format("{} had no fit, having drawn every patient or nothing but zeros.",
                    counted(tally.unfitted_replicates, "replicate")));
  }
  if (uses_test_labels(options.threshold)) {
    findings.push_back("The threshold is " + describe_threshold(options.threshold, options) + ".");
  }
}

}  // namespace

std::string describe_threshold(ThresholdRule rule, const EvaluateOptions& options) {
  if (rule == ThresholdRule::event_rate) return "the event rate among training patients at risk";
  if (rule == ThresholdRule::fixed) {
    return fmt::format("{:g} for linear and {:g} for the other models",
                       options.fixed_linear_threshold, options.fixed_threshold);
  }
  return (rule == ThresholdRule::best_f1
              ? "the one with the best F1"
              : fmt::format("the highest with {:g}% sensitivity", 100 * options.sensitivity)) +
         " in each test set, which uses the test labels and so flatters every model";
}

std::string landmarks_where(const EvaluateOptions& options,
                            const std::function<bool(std::size_t)>& holds) {
  std::vector<std::string> runs;
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    if (!holds(l)) continue;
    const std::size_t first = l;
    const auto next_cycle = [&] { return options.landmarks[l + 1] == options.landmarks[l] + 1; };
    while (l + 1 < options.landmarks.size() && next_cycle() && holds(l + 1)) ++l;
    runs.push_back(l == first
                       ? fmt::to_string(options.landmarks[l])
                       : fmt::format("{} to {}", options.landmarks[first], options.landmarks[l]));
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

Evaluation conclude_evaluation(const EvaluateOptions& options, const StudyCohort& cohort,
                               const FinishedUnits& replicates, const Context& context) {
  const auto scores = std::make_shared<StudyScores>(options);
  Evaluation evaluation{.scores = scores, .cohort = cohort};
  FitTally& tally = evaluation.fits;
  tally.worst_r_hat.assign(options.landmarks.size() * options.models.size(), undefined);
  tally.least_ess = tally.worst_mcse = tally.worst_r_hat;
  ReplicateTables tables(evaluation, replicates);
  std::vector<ScheduleRows> schedules;
  for (const std::size_t unit : replicates.numbers) {
    context.throw_if_cancelled();
    const auto replicate = ReplicateResult::from_rows(replicates.read(unit), options);
    scores->add(replicate);
    if (!replicate.schedules.empty()) schedules.push_back(replicate.schedules);
    tables.add(unit + 1, replicate);
    const std::optional<FitRecord>& fit = replicate.landmarks[0].models.back().fit;
    if (options.fits_curve() && !fit) ++tally.unfitted_replicates;
    if (options.learns_correction() && fit)
      tally.correction_weights.push_back(fit->correction_weight);
  }
  Findings& findings = evaluation.findings = judge_fits(tally, options.failed_share);
  findings.verdict = joined(skill_findings(*scores), findings.verdict);
  add_study_findings(findings.verdict, *scores, tally);
  evaluation.schedules = summarise_schedules(schedules, *scores);
  if (!schedules.empty()) evaluation.tables["schedule"] = schedule_table(evaluation.schedules);
  if (const std::string trade = describe_schedules(evaluation.schedules); !trade.empty())
    findings.verdict.push_back(trade);
  findings.verdict.insert(findings.verdict.end(), cohort.notes.begin(), cohort.notes.end());
  findings.facts.insert({{"patients", cohort.patients}, {"unit", cohort.unit}});
  evaluation.tables["at_risk"] = at_risk_table(cohort.at_risk, *scores);
  evaluation.tables["decision_curve"] = decision_table(*scores);
  tabulate_by_landmark(evaluation.tables, *scores);
  tabulate_overall(evaluation.tables, *scores);
  return evaluation;
}

}  // namespace nadir
