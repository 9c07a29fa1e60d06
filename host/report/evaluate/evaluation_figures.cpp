#include "host/report/evaluate/evaluation_figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace nadir {
namespace {

Colour model_colour(StudyModel model) {
  constexpr std::array colours{Colour::orange, Colour::blue, Colour::green};
  return colours.at(static_cast<std::size_t>(model));
}

void add_summary(Layer& layer, double x, const MetricSummary& summary) {
  layer.x.push_back(x);
  layer.y.push_back(summary.mean);
  layer.lower.push_back(summary.lower);
  layer.upper.push_back(summary.upper);
}

/// Points as well as a line, so that a landmark between missing ones still shows.
void add_marked_line(Panel& panel, const Layer& line) {
  panel.layers.push_back(line);
  panel.layers.push_back(
      {.mark = Mark::points, .label = line.label, .x = line.x, .y = line.y, .colour = line.colour});
}

std::vector<double> table_numbers(const ResultTable& table, std::string_view name) {
  const auto column = std::find(table.columns.begin(), table.columns.end(), name);
  std::vector<double> numbers;
  for (const auto& row : table.rows) {
    numbers.push_back(std::get<double>(row.at(column - table.columns.begin()).value));
  }
  return numbers;
}

}  // namespace

std::string metric_title(std::string_view name) {
  if (name == "auc") return "AUC";
  if (name == "brier") return "Brier score";
  if (name == "calibration") return "Forecast minus observed";
  std::string title(name);
  title.front() = static_cast<char>(std::toupper(title.front()));
  return title;
}

std::string StudyFigures::bands() const {
  return fmt::format("Means and {:g}% percentile intervals over {}.", 100 * options_.interval,
                     counted(scores_.replicates(), "replicate"));
}

Panel StudyFigures::by_landmark(Axis y) const {
  return {.x = {fmt::format("Landmark (cycles of {:g} days)", options_.forecast.cycle)},
          .y = std::move(y)};
}

Layer StudyFigures::model_layer(std::size_t model) const {
  return {.label = options_.model_name(model), .colour = model_colour(options_.models[model])};
}

Panel StudyFigures::metric_panel(MetricChoice metric) const {
  Panel panel = by_landmark({metric_title(metric.name)});
  if (metric.name == "calibration") {
    panel.layers.push_back(horizontal_rule(0));
  } else {
    panel.y.min = 0;
    if (metric.name != "brier") panel.y.max = 1;
  }
  if (metric.name == "auc") panel.layers.push_back(horizontal_rule(0.5));
  for (std::size_t model = 0; model < options_.models.size(); ++model) {
    Layer layer = model_layer(model);
    for (std::size_t l = 0; l < options_.landmarks.size(); ++l) {
      add_summary(layer, options_.landmarks[l], scores_.summary(l, model, metric));
    }
    add_marked_line(panel, layer);
  }
  return panel;
}

Figure StudyFigures::at_risk(const ResultTable& numbers) const {
  Panel panel = by_landmark({.label = "Patients", .min = 0});
  for (const auto& [column, label] : {std::pair{"at_risk", "At risk"},
                                      {"events", "Event in the window"},
                                      {"censored", "Lost in the window"}}) {
    panel.layers.push_back(
        {Mark::bars, label, table_numbers(numbers, "landmark"), table_numbers(numbers, column)});
  }
  return {.name = "at_risk",
          .title = "Patients at risk",
          .caption = "In the whole cohort. A test set holds about 37% of them.",
          .panels = {panel}};
}

Figure StudyFigures::metrics() const {
  Figure figure{.name = "metrics",
                .title = "Metrics by landmark",
                .caption = fmt::format("{} The threshold is {}.", bands(),
                                       describe_threshold(options_.threshold, options_))};
  for (const MetricChoice metric : all_metrics_under(options_.threshold)) {
    if (metric.name != "expected" && metric.name != "observed") {
      figure.panels.push_back(metric_panel(metric));
    }
  }
  return figure;
}

Figure StudyFigures::under_threshold(ThresholdRule rule) const {
  const std::string name(threshold_rule_names.at(static_cast<std::size_t>(rule)));
  Figure figure{.name = "threshold_" + name,
                .title = fmt::format("Metrics under the threshold rule '{}'", name),
                .caption = fmt::format("{} The threshold is {}.", bands(),
                                       describe_threshold(rule, options_))};
  for (const MetricChoice metric : decision_metrics_under(rule)) {
    figure.panels.push_back(metric_panel(metric));
  }
  return figure;
}

Figure StudyFigures::differences() const {
  Figure figure{.name = "differences",
                .title = "Paired differences between models",
                .caption = bands() + " A higher AUC and a lower Brier score are better.",
                .columns = 2};
  for (const auto& [model, baseline] : model_pairs(options_)) {
    for (const std::string_view name : {"auc", "brier"}) {
      Panel panel = by_landmark({"Difference in " + metric_title(name)});
      panel.title = model_layer(model).label + " minus " + model_layer(baseline).label;
      Layer layer{.colour = model_layer(model).colour};
      for (std::size_t l = 0; l < options_.landmarks.size(); ++l) {
        add_summary(layer, options_.landmarks[l],
                    scores_.difference(l, model, baseline, metric_named(name, options_.threshold)));
      }
      panel.layers.push_back(horizontal_rule(0));
      add_marked_line(panel, layer);
      figure.panels.push_back(std::move(panel));
    }
  }
  return figure;
}

Figure StudyFigures::calibration() const {
  Figure figure{.name = "calibration",
                .title = "Calibration",
                .caption = bands() + " The forecasts of all landmarks are pooled in bins."};
  for (std::size_t model = 0; model < options_.models.size(); ++model) {
    Layer layer{.mark = Mark::points, .colour = model_layer(model).colour};
    for (const CalibrationBin& bin : scores_.calibration(model)) {
      add_summary(layer, bin.expected, bin.observed);
    }
    figure.panels.push_back({model_layer(model).label,
                             {.label = "Forecast probability", .min = 0, .max = 1},
                             {.label = "Observed rate", .min = 0, .max = 1},
                             {diagonal(0, 1), layer}});
  }
  return figure;
}

Figure StudyFigures::diagnostics(const FitTally& tally) const {
  Figure figure{.name = "diagnostics",
                .title = "The weakest fit at each landmark",
                .caption = "R-hat and ESS are of the shared parameters."};
  for (const auto& [label, values] : {std::pair{"Largest R-hat", &tally.worst_r_hat},
                                      {"Smallest ESS", &tally.least_ess},
                                      {"Largest error of a forecast", &tally.worst_mcse}}) {
    Panel panel = by_landmark({label});
    for (std::size_t model = 0; model < options_.models.size(); ++model) {
      if (options_.models[model] == StudyModel::linear) continue;
      Layer layer = model_layer(model);
      layer.mark = Mark::points;
      for (std::size_t l = 0; l < options_.landmarks.size(); ++l) {
        layer.x.push_back(options_.landmarks[l]);
        layer.y.push_back((*values)[l * options_.models.size() + model]);
      }
      panel.layers.push_back(std::move(layer));
    }
    figure.panels.push_back(std::move(panel));
  }
  return figure;
}

}  // namespace nadir
