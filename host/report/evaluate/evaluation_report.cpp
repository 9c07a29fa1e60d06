#include "host/report/evaluate/evaluation_report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/report/evaluate/evaluation_figures.hpp"
#include "host/report/long_run/result_checkpoint.hpp"

namespace nadir {
namespace {

std::string with_interval(const MetricSummary& summary) {
  if (std::isnan(summary.mean)) return "NA";
  if (std::isnan(summary.lower)) return fmt::format("{:.3f}", summary.mean);
  return fmt::format("{:.3f} ({:.3f} to {:.3f})", summary.mean, summary.lower, summary.upper);
}

ResultTable overall_table(const EvaluateOptions& options, const StudyScores& scores) {
  ResultTable table{
      .columns = {"Model"},
      .title = "Means over the landmarks",
      .caption = fmt::format("With {:g}% percentile intervals over the replicates, each of which "
                             "averages the landmarks at which the metric is defined.",
                             100 * options.interval)};
  std::vector<MetricChoice> metrics;
  for (const std::string_view name : {"auc", "brier", "calibration"}) {
    metrics.push_back(metric_named(name, options.threshold));
    table.columns.push_back(metric_title(name));
  }
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    auto& row = table.rows.emplace_back(1, options.model_name(model));
    for (const MetricChoice metric : metrics) {
      row.emplace_back(with_interval(scores.summary({}, model, metric)));
    }
  }
  for (const auto& [model, baseline] : model_pairs(options)) {
    auto& row = table.rows.emplace_back(
        1, options.model_name(model) + " minus " + options.model_name(baseline));
    for (const MetricChoice metric : metrics) {
      row.emplace_back(with_interval(scores.difference({}, model, baseline, metric)));
    }
  }
  return table;
}

ResultTable missing_table(const EvaluateOptions& options, const StudyScores& scores) {
  ResultTable table{.columns = {"Landmark", "Model", "Replicates without an AUC", "Reason"},
                    .title = "Missing values",
                    .caption = "metrics.csv gives the count and the reason for every metric."};
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    for (std::size_t model = 0; model < options.models.size(); ++model) {
      const MetricSummary auc = scores.summary(l, model, metric_named("auc", options.threshold));
      if (auc.missing == 0) continue;
      table.rows.push_back(
          {options.landmarks[l], options.model_name(model), auc.missing, auc.reason});
    }
  }
  return table;
}

std::string model_methods(const EvaluateOptions& options, const FitTally& tally,
                          const ForecastSettings& forecast) {
  if (tally.fits == 0) return "";
  return fmt::format(
      "The hierarchical {} model with {} error was fitted {}{}. {} A fit counted as converged with "
      "R-hat at most {:g} and bulk and tail ESS at least {:g} for the population parameters, and a "
      "Monte Carlo error of at most {:g} on every forecast. ",
      curve_name(options.model.curve), fmt::join(tally.errors, " or "),
      options.training_only
          ? "to the training patients, and then conditioned on each test patient's values up to "
            "each landmark"
          : "at each landmark to the training patients' whole series and the test patients' values "
            "up to the landmark",
      options.models.back() == StudyModel::covariates
          ? "; the covariate model had a regularised horseshoe prior on its coefficients"
          : "",
      describe_forecast(forecast), options.sampler.rule.shared_r_hat,
      options.sampler.rule.shared_ess, options.max_mcse);
}

std::string study_methods(const Evaluation& evaluation) {
  const EvaluateOptions& options = evaluation.scores->options();
  const ForecastSettings forecast = options.forecast.in_unit(options.forecast.rule.unit);
  std::string text = fmt::format(
      "Forecasts were evaluated in {} of {} patients, each testing on those never drawn, at "
      "landmarks {} (cycles of {:g} days). Progression was {}. ",
      counted(evaluation.scores->replicates(), "bootstrap replicate"), evaluation.cohort.patients,
      landmarks_where(options, [](auto) { return true; }), options.forecast.cycle,
      describe_rule(forecast.rule, evaluation.cohort.unit));
  if (!options.further_events.empty()) {
    text += fmt::format("The events {} also counted{}. ", fmt::join(options.further_events, ", "),
                        options.forecast_further_events
                            ? ", and their rate among training patients at risk was added to every "
                              "forecast"
                            : "");
  }
  text += model_methods(options, evaluation.fits, forecast);
  if (options.models.front() == StudyModel::linear) {
    text += fmt::format("The linear model extrapolated the last two values, with an error SD {}. ",
                        options.linear_sd ? fmt::format("of {:g}", *options.linear_sd)
                                          : "estimated from the training patients");
  }
  return text + fmt::format(
                    "Test patients still followed and free of progression at the landmark were "
                    "scored, {}. The threshold was {}.",
                    options.lost == LostPatients::weighted
                        ? "weighted by the inverse Kaplan-Meier probability of censoring"
                        : "counting any visit in the window without progression as a non-event",
                    describe_threshold(options.threshold, options));
}

void add_study_sections(Result& result, const Evaluation& evaluation) {
  const StudyScores& scores = *evaluation.scores;
  const EvaluateOptions& options = scores.options();
  const FitTally& tally = evaluation.fits;
  const StudyFigures figures(scores);
  const ResultTable overall = overall_table(options, scores);
  result.show(overall);
  std::vector<ReportSection>& sections = result.report.sections;
  sections.push_back({"Performance", {overall, figures.metrics(), figures.calibration()}});
  if (options.models.size() > 1) sections.back().items.emplace_back(figures.differences());

  ResultTable at_risk = evaluation.tables.at("at_risk");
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
  const ResultTable missing = missing_table(options, scores);
  if (!missing.rows.empty()) sections.back().items.emplace_back(missing);

  sections.push_back({"Other thresholds"});
  for (std::size_t index = 0; index < threshold_rule_names.size(); ++index) {
    const auto rule = static_cast<ThresholdRule>(index);
    if (rule != options.threshold)
      sections.back().items.emplace_back(figures.under_threshold(rule));
  }
  if (tally.fits == 0) return;
  sections.push_back({"Fits",
                      {fmt::format("{} of {} had to tune again and run longer.", tally.extended,
                                   counted(tally.fits, "fit")),
                       figures.diagnostics(tally)}});
  if (!tally.failures.rows.empty()) sections.back().items.emplace_back(tally.failures);
}

}  // namespace

std::vector<std::string> evaluation_files() {
  return {"forecasts.csv",  "metrics.csv",     "fits.csv",        "replicates.csv", "overall.csv",
          "thresholds.csv", "differences.csv", "calibration.csv", "at_risk.csv"};
}

void present(const Evaluation& evaluation, Result& result) {
  for (const auto& [name, table] : evaluation.tables) result.write(name + ".csv", table);
  write_streamed(result, evaluation.streamed_tables);
  result.add(evaluation.findings);
  ResultTable notes{{"note"}};
  for (const std::string& note : evaluation.cohort.notes) notes.rows.push_back({note});
  result.record_table("notes", std::move(notes));
  result.record_table("at_risk", evaluation.cohort.at_risk);
  if (!evaluation.fits.failures.rows.empty()) {
    result.record_table("failures", evaluation.fits.failures);
    result.show(evaluation.fits.failures);
  }
  result.report.title = "Bootstrap evaluation of progression forecasts";
  add_study_sections(result, evaluation);
  result.report.methods = study_methods(evaluation);
}

StudyCohort recorded_cohort(const RunRecord& run) {
  StudyCohort cohort{static_cast<std::size_t>(run.number("patients")), run.text("unit"),
                     run.tables.at("at_risk")};
  for (const auto& note : run.tables.at("notes").rows) cohort.notes.push_back(readable(note[0]));
  return cohort;
}

}  // namespace nadir
