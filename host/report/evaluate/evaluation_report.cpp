// An evaluation's files and pages.
#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "host/analysis/evaluate/evaluate.hpp"
#include "host/report/evaluate/evaluation_methods.hpp"
#include "host/report/evaluate/schedule_report.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_bands = 3;

Colour model_colour(StudyModel model) {
  constexpr std::array colours{Colour::orange, Colour::blue,   Colour::green,
                               Colour::grey,   Colour::purple, Colour::sky};
  return colours.at(static_cast<std::size_t>(model));
}

/// Points as well as a line, so that a landmark between missing ones still shows.
void add_metric(Panel& panel, const StudyScores& scores, Contrast contrast, MetricChoice metric) {
  const EvaluateOptions& options = scores.options();
  Layer line{.label = contrast.baseline ? "" : options.model_name(contrast.model),
             .colour = model_colour(options.models[contrast.model])};
  // Many bands in one panel cannot be told apart.
  const bool banded = contrast.baseline || options.models.size() <= most_bands ||
                      contrast.model + 1 == options.models.size();
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    const MetricSummary summary = scores.summary(l, contrast, metric);
    line.add(options.landmarks[l], summary.mean, banded ? summary.lower : undefined,
             banded ? summary.upper : undefined);
  }
  panel.layers.push_back(line);
  panel.layers.push_back(
      {.mark = Mark::points, .label = line.label, .x = line.x, .y = line.y, .colour = line.colour});
}

std::string metric_title(std::string_view name) {
  if (name == "auc") return "AUC";
  if (name == "brier") return "Brier score";
  if (name == "calibration") return "Forecast minus observed";
  if (name == slope_metric().name) return "Calibration slope";
  if (name.starts_with("skill_"))
    return fmt::format("Skill against {}", name.substr(name.find('_') + 1));
  std::string title(name);
  title.front() = static_cast<char>(std::toupper(title.front()));
  return title;
}

std::string describe_bands(const StudyScores& scores) {
  return fmt::format("Means, with {}.", scores.describe_intervals());
}

/// For panels that hold every model.
std::string describe_shared_bands(const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  if (options.models.size() <= most_bands || scores.replicates() < 2) return describe_bands(scores);
  return fmt::format("{} The band is that of {}; the tables have the others.",
                     describe_bands(scores), options.model_name(options.models.size() - 1));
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
      .caption = fmt::format("{} The threshold is {}.", describe_shared_bands(scores),
                             describe_threshold(rule, scores.options()))};
  for (const MetricChoice metric : own ? all_metrics_under(rule) : decision_metrics_under(rule)) {
    if (metric.name != "expected" && metric.name != "observed") {
      figure.panels.push_back(metric_panel(scores, metric));
    }
  }
  return figure;
}

/// The skills stand for the differences from `constant`.
bool worth_showing(Contrast pair, const EvaluateOptions& options) {
  return pair.baseline && options.models[*pair.baseline] != StudyModel::constant;
}

Figure skill_figure(const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  Figure figure{.name = "skill",
                .title = "Skill by landmark",
                .caption = describe_shared_bands(scores) +
                           " Skill is 1 less the ratio of a Brier score to the comparator's: above "
                           "0 is better. The axis stops at -1."};
  for (const auto& [metric, comparator] : skills(options)) {
    Panel panel =
        landmark_panel(options, {.label = metric_title(metric.name), .min = -1, .max = 1});
    panel.layers.push_back(horizontal_rule(0));
    for (std::size_t model = 0; model < options.models.size(); ++model) {
      if (model != comparator && options.models[model] != StudyModel::constant)
        add_metric(panel, scores, {model}, metric);
    }
    figure.panels.push_back(std::move(panel));
  }
  return figure;
}

Figure decision_figure(const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  const auto curve = [&](std::optional<std::size_t> model, Layer layer) {
    for (std::size_t k = 0; const MetricSummary& benefit : scores.net_benefit(model))
      layer.add(decision_threshold(k++), benefit.mean);
    return layer;
  };
  const Layer everyone =
      curve({}, {.label = "act on everyone", .colour = Colour::black, .stroke = Stroke::dashed});
  // No forecast can gain more than the event rate, which is about where every curve starts.
  const double top = std::fmax(everyone.y.front() + decision_threshold(0), 0.01) * 1.1;
  Panel panel{.x = {.label = "Risk at which one would act", .min = 0, .max = 1},
              .y = {.label = "Net benefit", .min = -top / 4, .max = top},
              .layers = {horizontal_rule(0), everyone}};
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    panel.layers.push_back(curve(model, {.label = options.model_name(model),
                                         .colour = model_colour(options.models[model])}));
  }
  return {.name = "decision_curve",
          .title = "Decision curve",
          .caption =
              "Events caught for each patient, less false alarms weighted by the odds of the risk "
              "at which one would act. A model is of use where it is above both 0, which is acting "
              "on no one, and acting on everyone. Landmarks are pooled; decision_curve.csv has the "
              "intervals.",
          .panels = {panel}};
}

Figure differences_figure(const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  Figure figure{
      .name = "differences",
      .title = "Paired differences between models",
      .caption = describe_bands(scores) + " A higher AUC and a lower Brier score are better.",
      .columns = 2};
  for (const auto& [model, baseline] : contrasts(options)) {
    if (!worth_showing({model, baseline}, options)) continue;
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
  Figure figure{.name = "calibration",
                .title = "Calibration",
                .caption = describe_bands(scores) +
                           " The forecasts of all landmarks are pooled: smoothed for the line and "
                           "its band, and in bins for the points."};
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    Layer line{.colour = model_colour(options.models[model])};
    for (const CalibrationBin& near : scores.smooth_calibration(model))
      line.add(near.expected, near.observed.mean, near.observed.lower, near.observed.upper);
    Layer points{.mark = Mark::points, .colour = line.colour};
    for (const CalibrationBin& bin : scores.calibration(model))
      points.add(bin.expected, bin.observed.mean);
    figure.panels.push_back({options.model_name(model),
                             {.label = "Forecast probability", .min = 0, .max = 1},
                             {.label = "Observed rate", .min = 0, .max = 1},
                             {diagonal(0, 1), line, points}});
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
      if (!options.has_own_fit(model)) continue;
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

ResultTable summary_table(const StudyScores& scores, std::string title,
                          const std::vector<Contrast>& rows,
                          const std::vector<MetricChoice>& metrics) {
  const EvaluateOptions& options = scores.options();
  ResultTable table{
      .columns = {"Model"},
      .title = std::move(title),
      .caption = describe_bands(scores) +
                 " Each replicate takes the landmarks at which the metric is defined."};
  for (const MetricChoice metric : metrics) table.columns.push_back(metric_title(metric.name));
  for (const auto& [model, baseline] : rows) {
    auto& row = table.rows.emplace_back(
        1, options.model_name(model) + (baseline ? " minus " + options.model_name(*baseline) : ""));
    for (const MetricChoice metric : metrics)
      row.emplace_back(with_interval(scores.summary({}, {model, baseline}, metric)));
  }
  return table;
}

void add_performance(Result& result, const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  std::vector<Contrast> models;
  std::vector<Contrast> pairs;
  for (const Contrast& contrast : contrasts(options)) {
    if (!contrast.baseline) models.push_back(contrast);
    if (worth_showing(contrast, options)) pairs.push_back(contrast);
  }
  std::vector metrics{probability_metric("auc"), probability_metric("brier"),
                      probability_metric("calibration")};
  const ResultTable differences =
      summary_table(scores, "Differences over the landmarks", pairs, metrics);
  metrics.push_back(slope_metric());
  const ResultTable overall = summary_table(scores, "Means over the landmarks", models, metrics);
  result.show(overall);
  auto& items = result.report.sections.emplace_back(ReportSection{"Performance"}).items;
  metrics.clear();
  for (const Skill& skill : skills(options)) metrics.push_back(skill.metric);
  if (!metrics.empty() && models.size() > 1) {
    items.emplace_back(summary_table(scores, "Skill over the landmarks", models, metrics));
    items.emplace_back(skill_figure(scores));
  }
  items.insert(items.end(), {overall, metrics_figure(scores, options.threshold),
                             calibration_figure(scores), decision_figure(scores)});
  if (!pairs.empty()) items.insert(items.end(), {differences, differences_figure(scores)});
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

void add_study_sections(Result& result, const Evaluation& evaluation) {
  const StudyScores& scores = *evaluation.scores;
  const EvaluateOptions& options = scores.options();
  const FitTally& tally = evaluation.fits;
  add_performance(result, scores);
  std::vector<ReportSection>& sections = result.report.sections;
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
  add_monitoring_study(result.report, evaluation);
}

StudyCohort recorded_cohort(const RunRecord& run) {
  StudyCohort cohort{static_cast<std::size_t>(run.number("patients")), run.text("unit"),
                     run.tables.at("at_risk")};
  for (const auto& note : run.tables.at("notes").rows) cohort.notes.push_back(readable(note[0]));
  return cohort;
}

}  // namespace nadir
