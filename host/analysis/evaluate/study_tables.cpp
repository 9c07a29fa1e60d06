#include "host/analysis/evaluate/study_tables.hpp"

#include <cmath>

#include "host/report/result.hpp"

namespace nadir {
namespace {

using TableRow = std::vector<Datum>;

std::vector<std::string> joined_columns(std::vector<std::string> first,
                                        const std::vector<std::string>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> replicate_columns(const std::vector<MetricChoice>& metrics) {
  std::vector<std::string> columns{"replicate", "landmark", "model"};
  for (const MetricChoice metric : metrics) columns.emplace_back(metric.name);
  return columns;
}

/// A table whose rows hold a MetricSummary between their own cells.
class SummaryTable {
 public:
  SummaryTable(std::vector<std::string> before, const std::vector<std::string>& after)
      : table_{joined_columns(
            joined_columns(std::move(before),
                           {"mean", "lower", "upper", "replicates", "missing", "reason"}),
            after)} {}

  void add(TableRow row, const MetricSummary& summary, const TableRow& after = {}) {
    row.insert(row.end(), {summary.mean, summary.lower, summary.upper, summary.replicates,
                           summary.missing, summary.reason});
    row.insert(row.end(), after.begin(), after.end());
    table_.rows.push_back(std::move(row));
  }

  const ResultTable& table() const { return table_; }

 private:
  ResultTable table_;
};

void write_by_landmark(Result& result, const StudySettings& settings, const StudyScores& scores) {
  SummaryTable metrics({"landmark", "model", "metric"}, {"few_events"});
  SummaryTable thresholds({"landmark", "model", "rule", "metric"}, {"uses_test_labels"});
  SummaryTable differences({"landmark", "model", "baseline", "metric"}, {"few_events"});
  const auto name = [&](std::size_t model) { return study_model_name(settings.models[model]); };
  for (std::size_t l = 0; l < settings.landmarks.size(); ++l) {
    const int cycle = settings.landmarks[l];
    for (std::size_t model = 0; model < settings.models.size(); ++model) {
      for (const MetricChoice metric : all_metrics_under(settings.threshold)) {
        metrics.add({cycle, name(model), metric.name}, scores.summary(l, model, metric),
                    {scores.few_events(l)});
      }
      for (std::size_t index = 0; index < threshold_rule_names.size(); ++index) {
        const auto rule = static_cast<ThresholdRule>(index);
        for (const MetricChoice metric : decision_metrics_under(rule)) {
          thresholds.add({cycle, name(model), threshold_rule_names[index], metric.name},
                         scores.summary(l, model, metric), {uses_test_labels(rule)});
        }
      }
    }
    for (const auto& [model, baseline] : model_pairs(settings)) {
      for (const MetricChoice metric : all_metrics_under(settings.threshold)) {
        differences.add({cycle, name(model), name(baseline), metric.name},
                        scores.difference(l, model, baseline, metric), {scores.few_events(l)});
      }
    }
  }
  result.write("metrics.csv", metrics.table());
  result.write("thresholds.csv", thresholds.table());
  result.write("differences.csv", differences.table());
}

void write_over_landmarks(Result& result, const StudySettings& settings,
                          const StudyScores& scores) {
  SummaryTable overall({"model", "baseline", "metric"}, {});
  SummaryTable calibration({"model", "from", "to", "forecasts", "expected"}, {});
  const auto name = [&](std::size_t model) { return study_model_name(settings.models[model]); };
  for (std::size_t model = 0; model < settings.models.size(); ++model) {
    for (const MetricChoice metric : all_metrics_under(settings.threshold)) {
      overall.add({name(model), "", metric.name}, scores.summary({}, model, metric));
    }
    for (const CalibrationBin& bin : scores.calibration(model)) {
      calibration.add({name(model), bin.from, bin.to, bin.forecasts, bin.expected}, bin.observed);
    }
  }
  for (const auto& [model, baseline] : model_pairs(settings)) {
    for (const MetricChoice metric : all_metrics_under(settings.threshold)) {
      overall.add({name(model), name(baseline), metric.name},
                  scores.difference({}, model, baseline, metric));
    }
  }
  result.write("overall.csv", overall.table());
  result.write("calibration.csv", calibration.table());
}

}  // namespace

ReplicateFiles::ReplicateFiles(Result& result, const StudySettings& settings)
    : settings_(settings),
      metrics_(all_metrics_under(settings.threshold)),
      forecasts_(result.file("forecasts.csv"),
                 {"replicate", "landmark", "model", "patient", "probability", "outcome", "weight",
                  "status", "mcse"}),
      fits_(result.file("fits.csv"),
            joined_columns({"replicate", "landmark", "model"}, FitRecord::columns())),
      replicates_(result.file("replicates.csv"), replicate_columns(metrics_)) {
  tally_.worst_r_hat.assign(settings.landmarks.size() * settings.models.size(), undefined);
  tally_.least_ess = tally_.worst_mcse = tally_.worst_r_hat;
}

void ReplicateFiles::write_forecasts(std::size_t number, const ReplicateResult& replicate,
                                     std::size_t landmark, std::size_t model) {
  const ModelForecasts& forecasts = replicate.landmarks[landmark].models[model];
  const std::string name = study_model_name(settings_.models[model]);
  for (std::size_t i = 0; i < replicate.test_patients.size(); ++i) {
    const WindowOutcome& outcome = replicate.landmarks[landmark].outcomes[i];
    const double label = outcome.status == WindowStatus::event ? 1 : 0;
    forecasts_.row(number, settings_.landmarks[landmark], name, replicate.test_patients[i],
                   forecasts.probability[i], outcome.known() ? label : undefined, outcome.weight,
                   status_name(outcome.status), static_cast<float>(forecasts.mcse[i]));
  }
}

void ReplicateFiles::write_fit(std::size_t number, const FitRecord& fit, std::size_t landmark,
                               std::size_t model) {
  TableRow row{number, settings_.landmarks[landmark], study_model_name(settings_.models[model])};
  for (const Datum& cell : row) fits_.cell(cell);
  for (const Datum& cell : fit.row()) fits_.cell(cell);
  fits_.end_row();

  ++tally_.fits;
  tally_.extended += fit.retunes > 0 ? 1 : 0;
  tally_.sampler = fit.sampler;
  tally_.errors.insert(fit.error);
  row.emplace_back(fit.shortfall);
  if (!fit.converged) tally_.failures.rows.push_back(std::move(row));
  const std::size_t at = landmark * settings_.models.size() + model;
  tally_.worst_r_hat[at] = std::fmax(tally_.worst_r_hat[at], fit.r_hat);
  tally_.least_ess[at] = std::fmin(tally_.least_ess[at], std::fmin(fit.ess_bulk, fit.ess_tail));
  tally_.worst_mcse[at] = std::fmax(tally_.worst_mcse[at], fit.mcse);
}

void ReplicateFiles::write(std::size_t number, const ReplicateResult& replicate,
                           const StudyScores& scores) {
  if (settings_.models.back() != StudyModel::linear && !replicate.landmarks[0].models.back().fit) {
    ++tally_.unfitted_replicates;
  }
  for (std::size_t l = 0; l < replicate.landmarks.size(); ++l) {
    for (std::size_t model = 0; model < settings_.models.size(); ++model) {
      write_forecasts(number, replicate, l, model);
      if (const auto& fit = replicate.landmarks[l].models[model].fit)
        write_fit(number, *fit, l, model);
      replicates_.cell(number);
      replicates_.cell(settings_.landmarks[l]);
      replicates_.cell(study_model_name(settings_.models[model]));
      for (const MetricChoice metric : metrics_) replicates_.cell(scores.latest(l, model, metric));
      replicates_.end_row();
    }
  }
}

FitTally ReplicateFiles::close() {
  forecasts_.close();
  fits_.close();
  replicates_.close();
  return std::move(tally_);
}

std::vector<std::pair<std::size_t, std::size_t>> model_pairs(const StudySettings& settings) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t model = 1; model < settings.models.size(); ++model) {
    for (std::size_t baseline = 0; baseline < model; ++baseline)
      pairs.emplace_back(model, baseline);
  }
  return pairs;
}

ResultTable at_risk_table(const Result& result, const StudyScores& scores) {
  const ResultTable& cohort = result.run.tables.at("at_risk");
  ResultTable table{
      .columns = joined_columns(cohort.columns, {"test_at_risk", "test_events", "few_events"}),
      .rows = cohort.rows,
      .title = "Numbers at risk"};
  for (std::size_t l = 0; l < table.rows.size(); ++l) {
    const TestCounts counts = scores.counts(l);
    table.rows[l].insert(table.rows[l].end(),
                         {counts.at_risk, counts.events, scores.few_events(l)});
  }
  return table;
}

void write_study_summaries(Result& result, const StudySettings& settings,
                           const StudyScores& scores) {
  write_by_landmark(result, settings, scores);
  write_over_landmarks(result, settings, scores);
  result.write("at_risk.csv", at_risk_table(result, scores));
}

}  // namespace nadir
