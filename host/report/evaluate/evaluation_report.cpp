// An evaluation's files, pages and methods.
#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "host/analysis/evaluate/evaluate.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

Colour model_colour(StudyModel model) {
  constexpr std::array colours{Colour::orange, Colour::blue, Colour::green};
  return colours.at(static_cast<std::size_t>(model));
}

/// Points as well as a line, so that a landmark between missing ones still shows.
void add_metric(Panel& panel, const StudyScores& scores, Contrast contrast, MetricChoice metric) {
  const EvaluateOptions& options = scores.options();
  Layer line{.label = contrast.baseline ? "" : options.model_name(contrast.model),
             .colour = model_colour(options.models[contrast.model])};
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    const MetricSummary summary = scores.summary(l, contrast, metric);
    line.add(options.landmarks[l], summary.mean, summary.lower, summary.upper);
  }
  panel.layers.push_back(line);
  panel.layers.push_back(
      {.mark = Mark::points, .label = line.label, .x = line.x, .y = line.y, .colour = line.colour});
}

std::string metric_title(std::string_view name) {
  if (name == "auc") return "AUC";
  if (name == "brier") return "Brier score";
  if (name == "calibration") return "Forecast minus observed";
  std::string title(name);
  title.front() = static_cast<char>(std::toupper(title.front()));
  return title;
}

std::string describe_bands(const StudyScores& scores) {
  return fmt::format("Means and {:g}% percentile intervals over {}.",
                     100 * scores.options().interval, counted(scores.replicates(), "replicate"));
}

Panel landmark_panel(const EvaluateOptions& options, Axis y) {
  return {.x = {fmt::format("Landmark (cycles of {:g} days)", options.forecast.cycle)},
          .y = std::move(y)};
}

Panel metric_panel(const StudyScores& scores, MetricChoice metric) {
  const EvaluateOptions& options = scores.options();
  Panel panel = landmark_panel(options, {metric_title(metric.name)});
  if (metric.name == "calibration") {
    panel.layers.push_back(horizontal_rule(0));
  } else {
    panel.y.min = 0;
    if (metric.name != "brier") panel.y.max = 1;
  }
  if (metric.name == "auc") panel.layers.push_back(horizontal_rule(0.5));
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    add_metric(panel, scores, {model}, metric);
  }
  return panel;
}

Figure at_risk_figure(const EvaluateOptions& options, const ResultTable& numbers) {
  Panel panel = landmark_panel(options, {.label = "Patients", .min = 0});
  for (const auto& [column, label] : {std::pair{"at_risk", "At risk"},
                                      {"events", "Event in the window"},
                                      {"censored", "Lost in the window"}}) {
    Layer& bars = panel.layers.emplace_back(Layer{Mark::bars, label});
    for (const auto& row : numbers.rows)
      bars.add(row.front().number(), row.at(numbers.place_of(column)).number());
  }
  return {.name = "at_risk",
          .title = "Patients at risk",
          .caption = "In the whole cohort. A test set holds about 37% of them.",
          .panels = {panel}};
}

/// Of all metrics under the study's own rule, and under any other of those that take a threshold.
Figure metrics_figure(const StudyScores& scores, ThresholdRule rule) {
  const bool own = rule == scores.options().threshold;
  const std::string name(threshold_rule_names.at(static_cast<std::size_t>(rule)));
  Figure figure{
      .name = own ? "metrics" : "threshold_" + name,
      .title = own ? "Metrics by landmark" : "Metrics under the threshold rule '" + name + "'",
      .caption = fmt::format("{} The threshold is {}.", describe_bands(scores),
                             describe_threshold(rule, scores.options()))};
  for (const MetricChoice metric : own ? all_metrics_under(rule) : decision_metrics_under(rule)) {
    if (metric.name != "expected" && metric.name != "observed") {
      figure.panels.push_back(metric_panel(scores, metric));
    }
  }
  return figure;
}

Figure differences_figure(const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  Figure figure{
      .name = "differences",
      .title = "Paired differences between models",
      .caption = describe_bands(scores) + " A higher AUC and a lower Brier score are better.",
      .columns = 2};
  for (const auto& [model, baseline] : contrasts(options)) {
    if (!baseline) continue;
    for (const std::string_view name : {"auc", "brier"}) {
      Panel panel = landmark_panel(options, {"Difference in " + metric_title(name)});
      panel.title = options.model_name(model) + " minus " + options.model_name(*baseline);
      panel.layers.push_back(horizontal_rule(0));
      add_metric(panel, scores, {model, baseline}, probability_metric(name));
      figure.panels.push_back(std::move(panel));
    }
  }
  return figure;
}

Figure calibration_figure(const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  Figure figure{
      .name = "calibration",
      .title = "Calibration",
      .caption = describe_bands(scores) + " The forecasts of all landmarks are pooled in bins."};
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    Layer layer{.mark = Mark::points, .colour = model_colour(options.models[model])};
    for (const CalibrationBin& bin : scores.calibration(model)) {
      layer.add(bin.expected, bin.observed.mean, bin.observed.lower, bin.observed.upper);
    }
    figure.panels.push_back({options.model_name(model),
                             {.label = "Forecast probability", .min = 0, .max = 1},
                             {.label = "Observed rate", .min = 0, .max = 1},
                             {diagonal(0, 1), layer}});
  }
  return figure;
}

Figure diagnostics_figure(const EvaluateOptions& options, const FitTally& tally) {
  Figure figure{.name = "diagnostics",
                .title = "The weakest fit at each landmark",
                .caption = "R-hat and ESS are of the shared parameters."};
  for (const auto& [label, values] : {std::pair{"Largest R-hat", &tally.worst_r_hat},
                                      {"Smallest ESS", &tally.least_ess},
                                      {"Largest error of a forecast", &tally.worst_mcse}}) {
    Panel panel = landmark_panel(options, {label});
    for (std::size_t model = 0; model < options.models.size(); ++model) {
      if (options.models[model] == StudyModel::linear) continue;
      Layer layer{.mark = Mark::points,
                  .label = options.model_name(model),
                  .colour = model_colour(options.models[model])};
      for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
        layer.add(options.landmarks[l], (*values)[l * options.models.size() + model]);
      }
      panel.layers.push_back(std::move(layer));
    }
    figure.panels.push_back(std::move(panel));
  }
  return figure;
}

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
  constexpr std::array metrics{"auc", "brier", "calibration"};
  for (const char* name : metrics) table.columns.push_back(metric_title(name));
  for (const auto& [model, baseline] : contrasts(options)) {
    auto& row = table.rows.emplace_back(
        1, options.model_name(model) + (baseline ? " minus " + options.model_name(*baseline) : ""));
    for (const char* name : metrics) {
      row.emplace_back(
          with_interval(scores.summary({}, {model, baseline}, probability_metric(name))));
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
      const MetricSummary auc = scores.summary(l, {model}, probability_metric("auc"));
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
      "The hierarchical {} model with {} error and {} tails was fitted {}{}. Any bare zero was "
      "taken as {}. {} A fit counted as converged with R-hat at most {:g} and bulk and tail ESS at "
      "least {:g} for the population parameters, and a Monte Carlo error of at most {:g} on every "
      "forecast. ",
      options.model.spec.curve.name, fmt::join(tally.errors, " or "),
      fmt::join(tally.tails, " or "),
      options.training_only
          ? "to the training patients, and then conditioned on each test patient's values up to "
            "each landmark"
          : "at each landmark to the training patients' whole series and the test patients' values "
            "up to the landmark",
      options.models.back() == StudyModel::covariates
          ? "; the covariate model had a regularised horseshoe prior on its coefficients"
          : "",
      fmt::join(tally.zeros, ", or "), describe_forecast(forecast),
      options.sampler.rule.shared_r_hat, options.sampler.rule.shared_ess, options.max_mcse);
}

std::string study_methods(const Evaluation& evaluation) {
  const EvaluateOptions& options = evaluation.scores->options();
  const ForecastSettings forecast = options.forecast.in_unit(evaluation.cohort.unit);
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
  const ResultTable overall = overall_table(options, scores);
  result.show(overall);
  std::vector<ReportSection>& sections = result.report.sections;
  sections.push_back(
      {"Performance",
       {overall, metrics_figure(scores, options.threshold), calibration_figure(scores)}});
  if (options.models.size() > 1) sections.back().items.emplace_back(differences_figure(scores));

  ResultTable at_risk = evaluation.tables.at("at_risk");
  sections.push_back({"Numbers at risk", {at_risk_figure(options, at_risk)}});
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
    if (rule != options.threshold) sections.back().items.emplace_back(metrics_figure(scores, rule));
  }
  if (tally.fits == 0) return;
  sections.push_back({"Fits",
                      {fmt::format("{} of {} had to tune again and run longer.", tally.extended,
                                   counted(tally.fits, "fit")),
                       diagnostics_figure(options, tally)}});
  if (!tally.failures.rows.empty()) sections.back().items.emplace_back(tally.failures);
}

}  // namespace

void present(const Evaluation& evaluation, Result& result) {
  for (const auto& [name, table] : evaluation.tables) result.write(name + ".csv", table);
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
