// The files and report of `nadir forecast`.
#include <fmt/core.h>

#include <map>

#include "host/analysis/monitoring/outputs.hpp"
#include "host/analysis/monitoring/presentation.hpp"
#include "host/analysis/monitoring/study_tables.hpp"
#include "host/core/statistics.hpp"
#include "host/io/csv_writer.hpp"
#include "host/report/progress.hpp"

namespace nadir::monitoring {
namespace {

/// Streams forecasts.csv, and keeps the one-step forecasts of a few patients to draw.
class ForecastLog {
 public:
  ForecastLog(const Records& records, const Standardiser& standardiser, const Options& options,
              Result& result)
      : records_(records),
        standardiser_(standardiser),
        options_(options),
        csv_(result.file("forecasts.csv"),
             {"patient", "fold", "model", "inputs", "horizon", "forecast_time", "time", "forecast",
              "lower", "upper", "probability", "observed", "censored"}) {
    const Patients first_fold = test_folds(records.grid.patients(), options).front();
    for (const std::size_t patient : example_patients(records.grid, first_fold, 3)) kept_[patient];
  }

  void add(std::size_t fold, const Task& task, const ReportedForecast& forecast) {
    const Grid& grid = records_.grid;
    const auto [patient, slot] = forecast.origin;
    const auto [value, lower, upper, probability] = forecast.in_units;
    const std::size_t target = slot + task.horizon + 1;
    const Cell cell = target < grid.length(patient) ? grid.of(patient)[target] : Cell{};
    csv_.row(records_.cohort.patients[patient].id, fold + 1, name_of(task.model),
             name_of(task.inputs), task.horizon + 1, grid.forecast_day(patient, slot),
             grid.day(target), static_cast<float>(value), static_cast<float>(lower),
             static_cast<float>(upper), static_cast<float>(probability),
             cell.observed ? cell.value : undefined,
             cell.observed ? Datum(standardiser_.undetected(cell)) : Datum());
    const auto kept = kept_.find(patient);
    if (kept != kept_.end() && task.horizon == 0) kept->second.emplace_back(task, forecast);
  }

  void close() { csv_.close(); }

  Figure figure() const {
    // The last value is drawn only if it is alone.
    const std::size_t models = std::max<std::size_t>(options_.models.size() - 1, 1);
    Figure figure{
        .name = "patient_forecasts",
        .title = "One-step forecasts of test patients",
        .caption = fmt::format("Bands: {} prediction intervals.", percent(options_.level)),
        .columns = static_cast<int>(models)};
    for (const auto& [patient, forecasts] : kept_) {
      const PatientChart chart(records_, standardiser_, patient);
      for (const Model model : std::span(options_.models).first(models)) {
        std::vector<Layer> layers{layer(chart, forecasts, {model, options_.input_sets.front(), 0})};
        if (options_.input_sets.size() > 1) {
          layers.push_back(layer(chart, forecasts, {model, options_.input_sets.back(), 0}));
        }
        figure.panels.push_back(chart.panel(layers));
        figure.panels.back().title += fmt::format(", {}", name_of(model));
      }
    }
    return figure;
  }

 private:
  using Kept = std::vector<std::pair<Task, ReportedForecast>>;

  Layer layer(const PatientChart& chart, const Kept& forecasts, const Task& wanted) const {
    Layer layer{.label = fmt::format("{} inputs", name_of(wanted.inputs))};
    for (const auto& [task, forecast] : forecasts) {
      if (task != wanted) continue;
      const int format = records_.grid.of(forecast.origin.patient)[forecast.origin.slot].format;
      layer.x.push_back(chart.position(records_.grid.day(forecast.origin.slot + 1)));
      layer.y.push_back(chart.converted(forecast.in_units.value, format));
      layer.lower.push_back(chart.converted(forecast.in_units.lower, format));
      layer.upper.push_back(chart.converted(forecast.in_units.upper, format));
    }
    return layer;
  }

  const Records& records_;
  const Standardiser& standardiser_;
  const Options& options_;
  CsvWriter csv_;
  std::map<std::size_t, Kept> kept_;
};

/// Whether the threshold parts the results, with at least 1% of them on each side.
bool threshold_parts(const Grid& grid, double threshold) {
  std::array<double, 2> counts{};
  for (const Cell& cell : grid.cells)
    counts[cell.value > threshold ? 1 : 0] += cell.observed ? 1 : 0;
  return std::min(counts[0], counts[1]) >= 0.01 * (counts[0] + counts[1]);
}

void report_scores(const StudyResult& study, const Grid& grid, const Options& options,
                   Result& result) {
  const ResultTable scores = scores_table(study);
  result.write("scores.csv", scores);
  result.write("scores_by_time.csv", scores_by_time_table(study, grid));
  result.show(headed(scores, {"model", "inputs", "horizon", "rmse", "se", "n", "coverage"}));
  std::vector<std::string> headings{"Model", "Inputs",  "Steps ahead", "RMSE",
                                    "SE",    "Targets", "Coverage",    "Interval width"};
  if (threshold_parts(grid, options.threshold)) {
    headings.push_back(fmt::format("Brier score, above {}", options.threshold));
  } else {
    result.report.findings.push_back(
        fmt::format("Nearly every result is on one side of {}; --above sets the threshold of the "
                    "probabilities.",
                    options.threshold));
  }
  ResultTable shown = headed(scores, headings);
  shown.title = "Errors on test patients";
  shown.caption =
      options.undetected == Undetected::apart
          ? "On the standardised scale. Undetected targets are scored apart in scores.csv."
          : "On the standardised scale.";
  result.report.sections.push_back({"Errors", {shown, rmse_by_time_figure(study, grid, options)}});
}

void report_comparison(const StudyResult& study, const StudyResult& other, const Options& options,
                       Result& result) {
  const ResultTable table = options.order == Order::split_first ? comparison_table(study, other)
                                                                : comparison_table(other, study);
  result.write("comparison.csv", table);
  result.show(table);
  result.report.sections.push_back(
      {"The published order",
       {headed(table, {"Model", "Inputs", "Steps ahead", "RMSE, default", "Targets",
                       "RMSE, published", "Targets"})}});
}

void report_unforecast(const Records& records, Result& result) {
  std::vector<LeftOut> left_out;
  for (std::size_t patient = 0; patient < records.grid.patients(); ++patient) {
    if (records.grid.length(patient) > 0) continue;
    left_out.push_back({records.cohort.file, 0, records.cohort.patients[patient].id,
                        "no result on treatment to forecast from"});
  }
  result.leave_out(left_out);
}

void report_saved(const SavedForecaster& saved, Result& result) {
  saved.save(result.file(forecaster_file));
  const std::string_view model = name_of(saved.forecaster.models.front());
  result.record("saved_model", model);
  if (const std::size_t pooled = saved.imputers.front().pooled; pooled > 0) {
    result.report.findings.push_back(
        fmt::format("Too few observed patients at {}, so neighbours were pooled to fill inputs.",
                    counted(pooled, "grid time")));
  }
  result.report.findings.push_back(
      fmt::format("Saved for `nadir predict`: {} with {} inputs, trained on every patient.", model,
                  name_of(saved.forecaster.inputs)));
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

}  // namespace

void write_study(const Records& records, const Settings& settings, Result& result) {
  const Options options(settings);
  const bool compare = settings.flag("forecast.compare");
  const auto standardiser = Standardiser::learn(records, records.grid.everyone(), options);
  ForecastLog log(records, standardiser, options, result);
  Progress progress(settings, "Training");
  const std::size_t folds = std::min(options.folds, records.grid.patients());
  const auto count_fold = [&] { progress.count_one_of(folds * (compare ? 2 : 1)); };
  const StudyResult study =
      run_study(records, options, {std::bind_front(&ForecastLog::add, &log), count_fold});
  log.close();

  Report& report = result.report;
  report.title = "Forecasts under irregular monitoring";
  add_verdict(study, options, report);
  report_scores(study, records.grid, options, result);
  if (compare) {
    report_comparison(study, run_study(records, options.in_other_order(), {{}, count_fold}),
                      options, result);
  }
  const Series observed = standardiser.standardised(records.grid);
  report.sections.push_back(
      {"Patients",
       {log.figure(), trajectory_figure(records, options.scale, {&observed}, "Observed values.")}});
  const auto saved = SavedForecaster::learn(records, options, best_model(study, options));
  describe_records(records, standardiser, saved.encoding, result);
  report_unforecast(records, result);
  report_saved(saved, result);
  result.record("order", name_of(options.order));
  result.record("folds", study.folds);
  report.methods = study_methods(records, options, study.folds);
}

}  // namespace nadir::monitoring
