#include "host/analysis/monitoring/study_tables.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/analysis/monitoring/presentation.hpp"
#include "host/core/statistics.hpp"

namespace nadir::monitoring {
namespace {

/// Coverage falls short when it is this far under the level, by more than three standard errors.
constexpr double coverage_allowance = 0.03;

std::vector<Datum> task_row(const Task& task, std::initializer_list<Datum> rest) {
  std::vector<Datum> row{name_of(task.model), name_of(task.inputs), task.horizon + 1};
  row.insert(row.end(), rest);
  return row;
}

double rmse_of(const StudyResult& study, const Task& task) {
  const auto score = std::find_if(study.scores.begin(), study.scores.end(),
                                  [&](const Score& other) { return other.task == task; });
  return pooled_rmse(score->scored.squared_errors).rmse;
}

std::size_t fewest_rows_drawn(const Grid& grid) { return grid.patients() < 15 ? 2 : 5; }

Layer rmse_layer(const Score& score, const Grid& grid) {
  Layer layer{.label = std::string(name_of(score.task.model))};
  if (score.task.model == Model::last_value) layer.stroke = Stroke::dashed;
  for (std::size_t slot = 0; slot < score.by_slot.size(); ++slot) {
    const RootMeanSquare error = pooled_rmse(score.by_slot[slot]);
    if (error.rows < fewest_rows_drawn(grid)) continue;
    layer.x.push_back(in_years(grid.day(slot)));
    layer.y.push_back(significant(error.rmse));
    if (score.task.model == Model::last_value) continue;
    layer.lower.push_back(significant(std::max(error.rmse - error.se, 0.0)));
    layer.upper.push_back(significant(error.rmse + error.se));
  }
  return layer;
}

void share_y_range(Figure& figure) {
  double top = 0;
  for (const Panel& panel : figure.panels) {
    for (const Layer& layer : panel.layers) {
      for (const double value : layer.upper.empty() ? layer.y : layer.upper)
        top = std::fmax(top, value);
    }
  }
  if (top == 0) return;
  for (Panel& panel : figure.panels) panel.y.max = significant(1.03 * top);
}

void judge_errors(const StudyResult& study, const Options& options, Report& report) {
  const InputSet inputs = options.input_sets.front();
  std::string errors;
  for (const Model model : options.models) {
    errors += fmt::format("{}{} {}", errors.empty() ? "" : ", ", name_of(model),
                          readable(rmse_of(study, {model, inputs, 0})));
  }
  report.findings.push_back(
      fmt::format("One step ahead with {} inputs, the RMSE was: {}.", name_of(inputs), errors));
  std::size_t compared = 0;
  std::size_t better = 0;
  for (const Score& score : study.scores) {
    const Task& task = score.task;
    if (task.model == Model::last_value || score.scored.pooled_squared_error.rows() == 0) continue;
    ++compared;
    const double simple = rmse_of(study, {Model::last_value, task.inputs, task.horizon});
    better += rmse_of(study, task) < simple ? 1 : 0;
  }
  if (compared == 0) return;
  report.findings.push_back(fmt::format("The forecasters beat the last observed value in {} of {}.",
                                        better, counted(compared, "comparison")));
}

void judge_coverage(const StudyResult& study, const Options& options, Report& report) {
  double lowest = undefined;
  double highest = undefined;
  for (const Score& score : study.scores) {
    if (score.task.model == Model::last_value) continue;
    const double covered = score.scored.covered.mean();
    lowest = std::fmin(lowest, covered);
    highest = std::fmax(highest, covered);
    const double se = std::sqrt(score.scored.covered.variance());
    if (covered + 3 * se < options.level - coverage_allowance) {
      report.shortfalls.push_back(fmt::format(
          "The {} intervals of {} ({} inputs, horizon {}) covered only {}; train on more patients.",
          percent(options.level), name_of(score.task.model), name_of(score.task.inputs),
          score.task.horizon + 1, percent(covered)));
    }
  }
  if (std::isnan(lowest)) return;
  report.findings.push_back(
      fmt::format("Their {} intervals covered {} to {} of the scored targets.",
                  percent(options.level), percent(lowest), percent(highest)));
}

}  // namespace

ResultTable scores_table(const StudyResult& study) {
  ResultTable table{.columns = {"model", "inputs", "horizon", "rmse", "se", "n", "coverage",
                                "width", "brier", "rmse_of_mean", "rmse_undetected", "n_undetected",
                                "coverage_undetected"}};
  for (const auto& [task, scored, undetected, by_slot] : study.scores) {
    const RootMeanSquare error = pooled_rmse(scored.squared_errors);
    const RootMeanSquare apart = pooled_rmse(undetected.squared_errors);
    table.rows.push_back(task_row(
        task, {error.rmse, error.se, error.rows, scored.covered.mean(), scored.width.mean(),
               scored.brier.mean(), std::sqrt(scored.pooled_squared_error.mean()), apart.rmse,
               apart.rows, undetected.covered.mean()}));
  }
  return table;
}

ResultTable scores_by_time_table(const StudyResult& study, const Grid& grid) {
  ResultTable table{.columns = {"model", "inputs", "horizon", "time", "rmse", "se", "n"}};
  for (const Score& score : study.scores) {
    for (std::size_t slot = 0; slot < score.by_slot.size(); ++slot) {
      const RootMeanSquare error = pooled_rmse(score.by_slot[slot]);
      if (error.rows == 0) continue;
      table.rows.push_back(
          task_row(score.task, {grid.day(slot), error.rmse, error.se, error.rows}));
    }
  }
  return table;
}

ResultTable comparison_table(const StudyResult& split_first, const StudyResult& impute_first) {
  ResultTable table{
      .columns = {"model", "inputs", "horizon", "rmse_default", "n_default", "rmse_published",
                  "n_published"},
      .title = "The default order beside the published one",
      .caption =
          "The published order imputes first, with leads, and scores imputed targets too: an "
          "imputed input is then built from the value that it is to predict."};
  for (std::size_t index = 0; index < split_first.scores.size(); ++index) {
    const RootMeanSquare sound = pooled_rmse(split_first.scores[index].scored.squared_errors);
    const RootMeanSquare leaky = pooled_rmse(impute_first.scores[index].scored.squared_errors);
    table.rows.push_back(
        task_row(split_first.scores[index].task, {sound.rmse, sound.rows, leaky.rmse, leaky.rows}));
  }
  return table;
}

Figure rmse_by_time_figure(const StudyResult& study, const Grid& grid, const Options& options) {
  Figure figure{.name = "rmse_by_time",
                .title = "RMSE by the time of the target",
                .caption = fmt::format("Bands: one standard error. Times with under {} targets are "
                                       "in scores_by_time.csv only.",
                                       fewest_rows_drawn(grid)),
                .columns = static_cast<int>(horizons)};
  const std::string label = options.scale == Scale::log10 ? "RMSE (log10)" : "RMSE (data's unit)";
  for (const InputSet inputs : options.input_sets) {
    for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
      Panel panel{fmt::format("{} inputs, {} days ahead", name_of(inputs), grid.day(horizon + 1)),
                  years_axis(),
                  {.label = label, .min = 0}};
      for (const Score& score : study.scores) {
        if (score.task.inputs != inputs || score.task.horizon != horizon) continue;
        panel.layers.push_back(rmse_layer(score, grid));
      }
      figure.panels.push_back(panel);
    }
  }
  share_y_range(figure);
  return figure;
}

Model best_model(const StudyResult& study, const Options& options) {
  const InputSet inputs = options.input_sets.front();
  return *std::min_element(
      options.models.begin(), options.models.end(), [&](Model left, Model right) {
        return rmse_of(study, {left, inputs, 0}) < rmse_of(study, {right, inputs, 0});
      });
}

void add_verdict(const StudyResult& study, const Options& options, Report& report) {
  judge_errors(study, options, report);
  judge_coverage(study, options, report);
  if (options.order == Order::impute_first) {
    report.findings.emplace_back(
        "Values were imputed before the split, from later results too, so these errors are not "
        "those of real forecasts; --compare shows both orders.");
  }
}

}  // namespace nadir::monitoring
