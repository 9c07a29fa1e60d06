// The conclusion of a study: its verdict, report and methods.
#include <fmt/format.h>

#include <cmath>

#include "host/analysis/evaluate/evaluation.hpp"
#include "host/analysis/evaluate/study_figures.hpp"

namespace nadir {
namespace {

std::string with_interval(const MetricSummary& summary) {
  if (std::isnan(summary.mean)) return "NA";
  if (std::isnan(summary.lower)) return fmt::format("{:.3f}", summary.mean);
  return fmt::format("{:.3f} ({:.3f} to {:.3f})", summary.mean, summary.lower, summary.upper);
}

ResultTable overall_table(const StudySettings& plan, const StudyScores& scores) {
  ResultTable table{
      .columns = {"Model"},
      .title = "Means over the landmarks",
      .caption = fmt::format("With {:g}% percentile intervals over the replicates, each of which "
                             "averages the landmarks at which the metric is defined.",
                             100 * plan.interval)};
  std::vector<MetricChoice> metrics;
  for (const std::string_view name : {"auc", "brier", "calibration"}) {
    metrics.push_back(metric_named(name, plan.threshold));
    table.columns.push_back(metric_title(name));
  }
  const auto name = [&](std::size_t model) { return study_model_name(plan.models[model]); };
  for (std::size_t model = 0; model < plan.models.size(); ++model) {
    auto& row = table.rows.emplace_back(1, name(model));
    for (const MetricChoice metric : metrics) {
      row.emplace_back(with_interval(scores.summary({}, model, metric)));
    }
  }
  for (const auto& [model, baseline] : model_pairs(plan)) {
    auto& row = table.rows.emplace_back(1, name(model) + " minus " + name(baseline));
    for (const MetricChoice metric : metrics) {
      row.emplace_back(with_interval(scores.difference({}, model, baseline, metric)));
    }
  }
  return table;
}

ResultTable missing_table(const StudySettings& plan, const StudyScores& scores) {
  ResultTable table{.columns = {"Landmark", "Model", "Replicates without an AUC", "Reason"},
                    .title = "Missing values",
                    .caption = "metrics.csv gives the count and the reason for every metric."};
  for (std::size_t l = 0; l < plan.landmarks.size(); ++l) {
    for (std::size_t model = 0; model < plan.models.size(); ++model) {
      const MetricSummary auc = scores.summary(l, model, metric_named("auc", plan.threshold));
      if (auc.missing == 0) continue;
      table.rows.push_back(
          {plan.landmarks[l], study_model_name(plan.models[model]), auc.missing, auc.reason});
    }
  }
  return table;
}

/// "1 to 4, 9" for those landmarks at which `holds`.
template <class Predicate>
std::string landmarks_where(const StudySettings& plan, Predicate holds) {
  std::vector<std::string> runs;
  for (std::size_t l = 0; l < plan.landmarks.size(); ++l) {
    if (!holds(l)) continue;
    const std::size_t first = l;
    const auto next_cycle = [&] { return plan.landmarks[l + 1] == plan.landmarks[l] + 1; };
    while (l + 1 < plan.landmarks.size() && next_cycle() && holds(l + 1)) ++l;
    runs.push_back(l == first ? fmt::to_string(plan.landmarks[l])
                              : fmt::format("{} to {}", plan.landmarks[first], plan.landmarks[l]));
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

void judge_study_fits(Result& result, const StudySettings& plan, const FitTally& tally) {
  const std::size_t failed = tally.failures.rows.size();
  result.record("fits", tally.fits);
  result.record("failed_fits", failed);
  if (tally.fits == 0) return;
  result.record("sampler", tally.sampler);
  result.record("error", fmt::format("{}", fmt::join(tally.errors, " or ")));
  if (tally.errors.size() > 1) {
    result.report.findings.push_back(
        fmt::format("Replicates chose {} error from their training patients; --error fixes one.",
                    result.run.text("error")));
  }
  if (failed == 0) {
    result.report.findings.push_back(
        fmt::format("Converged: {} of {}.", tally.fits, counted(tally.fits, "fit")));
    return;
  }
  result.record_table("failures", tally.failures);
  result.show(tally.failures);
  const std::string sentence = fmt::format(
      "{} of {} did not converge; their forecasts are in the metrics, and fits.csv says why.",
      failed, counted(tally.fits, "fit"));
  if (static_cast<double>(failed) > plan.failed_share * static_cast<double>(tally.fits)) {
    result.report.shortfalls.push_back(
        sentence + " Try a longer --warmup, or --draws auto with --set sampler.retunes=8.");
  } else {
    result.report.findings.push_back(sentence);
  }
}

void add_calibration_findings(std::vector<std::string>& findings, const StudySettings& plan,
                              const StudyScores& scores) {
  const auto overall = [&](std::size_t model, std::string_view name) {
    return scores.summary({}, model, metric_named(name, plan.threshold)).mean;
  };
  for (std::size_t model = 0; model < plan.models.size(); ++model) {
    const double off = std::abs(overall(model, "calibration"));
    if (std::isnan(off)) continue;
    findings.push_back(
        fmt::format("The {} model forecast {:.1f}% on average, and {:.1f}% had an event{}.",
                    study_model_name(plan.models[model]), 100 * overall(model, "expected"),
                    100 * overall(model, "observed"),
                    off > plan.calibration_tolerance ? ": it is not calibrated" : ""));
  }
}

void add_study_findings(Result& result, const StudySettings& plan, const StudyScores& scores,
                        const FitTally& tally) {
  std::vector<std::string>& findings = result.report.findings;
  add_calibration_findings(findings, plan, scores);
  findings.push_back(plan.further_events.empty()
                         ? "The outcome is marker progression only."
                         : fmt::format("The outcome is marker progression or {}.",
                                       fmt::join(plan.further_events, " or ")));
  const std::string few = landmarks_where(plan, [&](auto l) { return scores.few_events(l); });
  if (!few.empty()) {
    findings.push_back(fmt::format(
        "An average test set has fewer than {:g} events at landmarks {}.", plan.few_events, few));
  }
  const std::string blank = landmarks_where(plan, [&](auto l) {
    const MetricChoice auc = metric_named("auc", plan.threshold);
    return scores.summary(l, plan.models.size() - 1, auc).replicates == 0;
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
  if (uses_test_labels(plan.threshold)) {
    findings.push_back("The threshold is " + describe_threshold(plan.threshold, plan) + ".");
  }
  for (const auto& note : result.run.tables.at("notes").rows) findings.push_back(readable(note[0]));
}

std::string model_methods(const RunRecord& run, const StudySettings& plan,
                          const Settings& settings) {
  if (run.number("fits") == 0) return "";
  return fmt::format(
      "The hierarchical {} model with {} error was fitted {}{}. {} A fit counted as converged with "
      "R-hat at most {:g} and bulk and tail ESS at least {:g} for the population parameters, and a "
      "Monte Carlo error of at most {:g} on every forecast. ",
      curve_name(plan.curve), run.text("error"),
      plan.training_only
          ? "to the training patients, and then conditioned on each test patient's values up to "
            "each landmark"
          : "at each landmark to the training patients' whole series and the test patients' values "
            "up to the landmark",
      plan.models.back() == StudyModel::covariates
          ? "; the covariate model had a regularised horseshoe prior on its coefficients"
          : "",
      describe_forecast(plan.forecast), settings.number("convergence.shared_r_hat"),
      settings.number("convergence.shared_ess"), plan.max_mcse);
}

std::string study_methods(const RunRecord& run, const StudySettings& plan, const Settings& settings,
                          std::size_t replicates) {
  std::string text = fmt::format(
      "Forecasts were evaluated in {} of {:g} patients, each testing on those never drawn, at "
      "landmarks {} (cycles of {:g} days). Progression was {}. ",
      counted(replicates, "bootstrap replicate"), run.number("patients"),
      landmarks_where(plan, [](auto) { return true; }), plan.forecast.cycle,
      describe_rule(plan.forecast.rule, run.text("unit")));
  if (!plan.further_events.empty()) {
    text += fmt::format("The events {} also counted{}. ", fmt::join(plan.further_events, ", "),
                        plan.forecast_further_events
                            ? ", and their rate among training patients at risk was added to every "
                              "forecast"
                            : "");
  }
  text += model_methods(run, plan, settings);
  if (plan.models.front() == StudyModel::linear) {
    text += fmt::format("The linear model extrapolated the last two values, with an error SD {}. ",
                        plan.linear_sd ? fmt::format("of {:g}", *plan.linear_sd)
                                       : "estimated from the training patients");
  }
  return text + fmt::format(
                    "Test patients still followed and free of progression at the landmark were "
                    "scored, {}. The threshold was {}.",
                    plan.lost == LostPatients::weighted
                        ? "weighted by the inverse Kaplan-Meier probability of censoring"
                        : "counting any visit in the window without progression as a non-event",
                    describe_threshold(plan.threshold, plan));
}

void add_study_sections(Result& result, const StudySettings& plan, const StudyScores& scores,
                        const FitTally& tally) {
  const StudyFigures figures(plan, scores);
  const ResultTable overall = overall_table(plan, scores);
  result.show(overall);
  std::vector<ReportSection>& sections = result.report.sections;
  sections.push_back({"Performance", {overall, figures.metrics(), figures.calibration()}});
  if (plan.models.size() > 1) sections.back().items.emplace_back(figures.differences());

  ResultTable at_risk = at_risk_table(result, scores);
  sections.push_back({"Numbers at risk", {figures.at_risk(at_risk)}});
  at_risk.columns = {"Landmark",
                     "Day",
                     "At risk",
                     "Events",
                     "Lost",
                     "At risk in a test set",
                     "Events in a test set",
                     "Few events"};
  sections.back().items.emplace_back(at_risk);
  const ResultTable missing = missing_table(plan, scores);
  if (!missing.rows.empty()) sections.back().items.emplace_back(missing);

  sections.push_back({"Other thresholds"});
  for (std::size_t index = 0; index < threshold_rule_names.size(); ++index) {
    const auto rule = static_cast<ThresholdRule>(index);
    if (rule != plan.threshold) sections.back().items.emplace_back(figures.under_threshold(rule));
  }
  if (tally.fits == 0) return;
  sections.push_back({"Fits",
                      {fmt::format("{} of {} had to tune again and run longer.", tally.extended,
                                   counted(tally.fits, "fit")),
                       figures.diagnostics(tally)}});
  if (!tally.failures.rows.empty()) sections.back().items.emplace_back(tally.failures);
}

}  // namespace

std::vector<std::string> study_files() {
  return {"forecasts.csv",  "metrics.csv",     "fits.csv",        "replicates.csv", "overall.csv",
          "thresholds.csv", "differences.csv", "calibration.csv", "at_risk.csv"};
}

void conclude_study(Result& result, const Settings& settings, const FinishedUnits& replicates) {
  const StudySettings plan = read_study_settings(settings);
  StudyScores scores(plan);
  ReplicateFiles files(result, plan);
  replicates.for_each([&](std::size_t unit, const UnitRows& rows) {
    const ReplicateResult replicate = ReplicateResult::from_rows(rows, plan);
    scores.add(replicate);
    files.write(unit + 1, replicate, scores);
  });
  const FitTally tally = files.close();
  write_study_summaries(result, plan, scores);

  result.report.title = "Bootstrap evaluation of progression forecasts";
  judge_study_fits(result, plan, tally);
  add_study_findings(result, plan, scores, tally);
  add_study_sections(result, plan, scores, tally);
  result.report.methods = study_methods(result.run, plan, settings, replicates.size());
}

}  // namespace nadir
