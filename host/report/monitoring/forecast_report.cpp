// The files and reports of `nadir forecast`, and of `nadir predict` with what that saved.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"
#include "host/io/forecaster_file.hpp"
#include "host/report/monitoring/charts.hpp"
#include "host/report/monitoring/present.hpp"

namespace nadir::monitoring {
namespace {

/// The one-step forecasts of a patient of the first fold.
Layer forecast_layer(const ForecastStudy& study, const PatientChart& chart, Model model,
                     InputSet inputs) {
  const Grid& grid = study.records.grid;
  const auto test =
      std::ranges::find(study.tested.tests, Task{model, inputs, 0}, &TaskForecasts::task);
  Layer layer{.label = fmt::format("{} inputs", name_of(inputs))};
  for (const auto& [origin, in_units] : test->forecasts) {
    if (origin.patient != chart.patient) continue;
    const int format = grid.of(origin.patient)[origin.slot].format;
    layer.add(chart.position(grid.day(origin.slot + 1)), chart.converted(in_units.value, format),
              chart.converted(in_units.lower, format), chart.converted(in_units.upper, format));
  }
  return layer;
}

Figure test_patients_figure(const ForecastStudy& study) {
  const Options& options = study.options;
  const Grid& grid = study.records.grid;
  // The last value is drawn only if it is alone.
  const std::size_t models = std::max<std::size_t>(options.models.size() - 1, 1);
  Figure figure{.name = "patient_forecasts",
                .title = "One-step forecasts of test patients",
                .caption = fmt::format("Bands: {} prediction intervals.", percent(options.level)),
                .columns = static_cast<int>(models)};
  const Patients first_fold = test_folds(grid.patients(), options).front();
  for (const std::size_t patient : example_patients(grid, first_fold, 3)) {
    const PatientChart chart{study.records, study.standardiser, patient};
    for (const Model model : std::span(options.models).first(models)) {
      std::vector layers{forecast_layer(study, chart, model, options.input_sets.front())};
      if (options.input_sets.size() > 1) {
        layers.push_back(forecast_layer(study, chart, model, options.input_sets.back()));
      }
      figure.panels.push_back(chart.panel(layers));
      figure.panels.back().title += fmt::format(", {}", name_of(model));
    }
  }
  return figure;
}

std::size_t fewest_rows_drawn(const Grid& grid) { return grid.patients() < 15 ? 2 : 5; }

Layer rmse_layer(const Score& score, const Grid& grid) {
  Layer layer{.label = std::string(name_of(score.task.model))};
  if (score.task.model == Model::last_value) layer.stroke = Stroke::dashed;
  for (std::size_t slot = 0; slot < score.by_slot.size(); ++slot) {
    const RootMeanSquare error = pooled_rmse(score.by_slot[slot]);
    if (error.rows < fewest_rows_drawn(grid)) continue;
    layer.add(in_years(grid.day(slot)), significant(error.rmse));
    if (score.task.model == Model::last_value) continue;
    layer.lower.push_back(significant(std::max(error.rmse - error.se, 0.0)));
    layer.upper.push_back(significant(error.rmse + error.se));
  }
  return layer;
}

Figure rmse_by_time_figure(const StudyResult& study, const Grid& grid, const Options& options) {
  Figure figure{.name = "rmse_by_time",
                .title = "RMSE by the time of the target",
                .caption = fmt::format("Bands: one standard error. Times with under {} targets are "
                                       "in scores_by_time.csv only.",
                                       fewest_rows_drawn(grid)),
                .columns = static_cast<int>(horizons)};
  const std::string label = options.scale == Scale::log10 ? "RMSE (log10)" : "RMSE (data's unit)";
  double top = 0;  // of every panel
  for (const InputSet inputs : options.input_sets) {
    for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
      Panel panel{fmt::format("{} inputs, {} days ahead", name_of(inputs), grid.day(horizon + 1)),
                  years_axis(),
                  {.label = label, .min = 0}};
      for (const Score& score : study.scores) {
        if (score.task.inputs != inputs || score.task.horizon != horizon) continue;
        const Layer& layer = panel.layers.emplace_back(rmse_layer(score, grid));
        for (const double y : layer.upper.empty() ? layer.y : layer.upper) top = std::fmax(top, y);
      }
      figure.panels.push_back(panel);
    }
  }
  if (top == 0) return figure;
  for (Panel& panel : figure.panels) panel.y.max = significant(1.03 * top);
  return figure;
}

void report_scores(const ForecastStudy& study, Result& result) {
  const Options& options = study.options;
  const ResultTable& scores = study.scores;
  result.write("scores.csv", scores);
  result.write("scores_by_time.csv", study.scores_by_time);
  result.show(headed(scores, {"model", "inputs", "horizon", "rmse", "se", "n", "coverage"}));
  std::vector<std::string> headings{"Model", "Inputs",  "Steps ahead", "RMSE",
                                    "SE",    "Targets", "Coverage",    "Interval width"};
  if (study.threshold_parts) {
    headings.push_back(fmt::format("Brier score, above {}", options.threshold));
  }
  ResultTable shown = headed(scores, headings);
  shown.title = "Errors on test patients";
  shown.caption =
      options.undetected == Undetected::apart
          ? "On the standardised scale. Undetected targets are scored apart in scores.csv."
          : "On the standardised scale.";
  result.report.sections.push_back(
      {"Errors", {shown, rmse_by_time_figure(study.tested, study.records.grid, options)}});
}

std::string input_methods(const Records& records, const Options& options) {
  std::string text = "The full inputs were the last three grid values, the time on treatment";
  if (!records.supplies.empty()) text += ", adherence in the last two windows";
  for (const Covariate& covariate : records.covariates.variables) {
    if (options.inputs.shows(covariate.name)) text += ", " + covariate.name;
  }
  if (options.inputs.visit_inputs) {
    text += ", the latest result with its age and flag, and which values were imputed";
  }
  return text + "; skip-previous drops the middle value, and skip-latest the last. ";
}

std::string model_methods(const Options& options) {
  std::string text;
  for (const Model model : options.models) {
    if (model == Model::xgboost) {
      text += fmt::format("XGBoost grew trees of depth {} at a learning rate of {}. ",
                          options.trees.depth, options.trees.learning_rate);
    } else if (model == Model::rnn) {
      text += fmt::format("The recurrent network was a GRU of {} units, trained by Adam. ",
                          options.network.hidden);
    }
  }
  if (text.empty()) return text;
  return text + fmt::format(
                    "Each model corrected a ridge regression for the change from the latest value, "
                    "and stopped early on 1 in {} of the training patients. ",
                    options.validation_groups);
}

std::string study_methods(const Records& records, const Options& options, std::size_t folds) {
  const ImputationOptions& imputation = options.imputation;
  const std::string split =
      folds == 1 ? fmt::format("a training set and a test set of {}", percent(options.test_share))
                 : counted(folds, "fold");
  const std::string order =
      options.order == Order::split_first
          ? fmt::format(
                "Patients were split into {}, and everything was learned from training patients. "
                "Missing inputs were imputed {} times from the past only, by a regression at each "
                "grid time on {} and the covariates. ",
                split, imputation.imputations, counted(imputation.neighbours, "lag"))
          : fmt::format(
                "Missing values were imputed {} times, in {}, by a regression at each grid time on "
                "{}, as many leads and the covariates; patients were then split into {}. ",
                imputation.imputations, counted(imputation.sweeps, "sweep"),
                counted(imputation.neighbours, "lag"), split);
  return preparation_methods(records, options) + order + regression_methods(imputation) +
         input_methods(records, options) + model_methods(options) +
         fmt::format(
             "Forecasts one and two steps ahead were scored on {} targets, undetected ones {}. "
             "Patient-clustered mean squared errors were pooled by Rubin's rules before taking the "
             "root. Intervals and probabilities come from the errors of held-out training patients "
             "at a similar forecast level, widened for the variance between imputations.",
             options.targets == Cells::observed ? "observed" : "observed and imputed",
             options.undetected == Undetected::apart ? "apart" : "among them");
}

std::string day_or_date(const Patient& patient, double day) {
  return patient.start_date ? date_or_blank(patient, day) : "day " + readable(day);
}

ReportSection prediction_page(const Prediction& prediction, const NextTwo& next) {
  const Records& records = prediction.records;
  const SavedForecaster& saved = prediction.saved;
  const auto [index, slot] = next[0].origin;
  const Patient& patient = records.cohort.patients[index];
  const PatientChart chart{records, prediction.standardiser, index};
  const std::string interval = percent(saved.level) + " interval";
  Layer layer{.mark = Mark::points, .label = "Forecast and " + interval, .colour = Colour::blue};
  ResultTable table{
      .columns = {"For", "Forecast", interval, "Chance above " + saved.threshold_text()}};
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    const double day = records.grid.day(slot + horizon + 1);
    const auto [value, lower, upper, probability] = next[horizon].in_units;
    layer.add(chart.position(day), significant(value), significant(lower), significant(upper));
    table.rows.push_back({day_or_date(patient, day), value,
                          readable(lower) + " to " + readable(upper),
                          std::isnan(probability) ? "NA" : chance_text(probability)});
  }
  const double threshold =
      chart.in_units(saved.standardiser.threshold(saved.threshold, saved.threshold_format));
  Panel panel = chart.panel({horizontal_rule(threshold, "Threshold"), layer});
  panel.title.clear();
  return {"Patient " + patient.id,
          {fmt::format("From results up to {}.", day_or_date(patient, patient.visits.back().time)),
           Figure{.name = fmt::format("patient_{}", index + 1), .panels = {panel}}, table}};
}

}  // namespace

std::vector<std::string> forecast_columns() {
  return {"patient",  "fold",  "model", "inputs",      "horizon",  "forecast_time", "time",
          "forecast", "lower", "upper", "probability", "observed", "censored"};
}

void write_forecasts(const ForecastStudy& study, const TaskForecasts& test, CsvWriter& csv) {
  const Grid& grid = study.records.grid;
  const auto [model, inputs, horizon] = test.task;
  for (const ReportedForecast& forecast : test.forecasts) {
    const auto [patient, slot] = forecast.origin;
    const auto [value, lower, upper, probability] = forecast.in_units;
    const std::size_t target = slot + horizon + 1;
    const Cell cell = target < grid.length(patient) ? grid.of(patient)[target] : Cell{};
    csv.row(study.records.cohort.patients[patient].id, test.fold + 1, name_of(model),
            name_of(inputs), horizon + 1, grid.forecast_day(patient, slot), grid.day(target),
            static_cast<float>(value), static_cast<float>(lower), static_cast<float>(upper),
            static_cast<float>(probability), cell.observed ? cell.value : undefined,
            cell.observed ? Datum(study.standardiser.undetected(cell)) : Datum());
  }
}

void present(const ForecastStudy& study, Result& result) {
  const Records& records = study.records;
  result.add(study.findings);
  present_records(records, study.standardiser, result);
  save_forecaster(study.saved, result.file(forecaster_file));

  Report& report = result.report;
  report.title = "Forecasts under irregular monitoring";
  report_scores(study, result);
  if (study.comparison) {
    result.write("comparison.csv", *study.comparison);
    result.show(*study.comparison);
    report.sections.push_back(
        {"The published order",
         {headed(*study.comparison, {"Model", "Inputs", "Steps ahead", "RMSE, default", "Targets",
                                     "RMSE, published", "Targets"})}});
  }
  const Series observed = study.standardiser.standardised(records.grid);
  report.sections.push_back(
      {"Patients",
       {test_patients_figure(study),
        trajectory_figure(records, study.options.scale, {&observed}, "Observed values.")}});
  report.methods = study_methods(records, study.options, study.tested.folds);
}

void present(const Prediction& prediction, std::size_t pages, Result& result) {
  const SavedForecaster& saved = prediction.saved;
  result.add(prediction.findings);
  present_records(prediction.records, prediction.standardiser, result);
  ResultTable table = prediction.table;
  result.write("forecasts.csv", table);
  constexpr std::size_t most_rows_printed = 20;
  if (table.rows.size() <= most_rows_printed) result.show(table);

  Report& report = result.report;
  report.title = "Forecasts of the next two results";
  table.title = "Forecasts";
  report.sections.push_back(
      {"All patients",
       {headed(table, {"Patient", "Steps ahead", "Day", with_unit("Forecast", saved.unit), "Lower",
                       "Upper", "Chance above " + saved.threshold_text()})}});
  if (pages < prediction.forecasts.size()) {
    report.findings.push_back(fmt::format("Printable pages stop after {}; --pages gives more.",
                                          counted(pages, "patient")));
  }
  for (const NextTwo& next : prediction.forecasts) {
    if (report.pages.size() == pages) break;
    report.pages.push_back(prediction_page(prediction, next));
  }
  report.methods = fmt::format(
      "The forecaster is {} with {} inputs, trained on {} on a grid of {} days. Gaps in each "
      "record were imputed {} times from the past only. Intervals and probabilities come from the "
      "errors of held-out training patients at a similar forecast level, widened for the variance "
      "between imputations.",
      name_of(saved.forecaster.models.front()), name_of(saved.forecaster.inputs),
      counted(saved.patients, "patient"), readable(saved.step), saved.imputers.size());
}

}  // namespace nadir::monitoring
