#include "host/analysis/evaluate/study_tables.hpp"

namespace nadir {
namespace {

using TableRow = std::vector<Datum>;

template <class Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A table whose rows hold a MetricSummary between their own cells.
class SummaryTable {
 public:
  SummaryTable(std::vector<std::string> before, const std::vector<std::string>& after)
      : table_{joined(joined(std::move(before),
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

void tabulate_by_landmark(std::map<std::string, ResultTable>& tables, const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  SummaryTable metrics({"landmark", "model", "metric"}, {"few_events"});
  SummaryTable thresholds({"landmark", "model", "rule", "metric"}, {"uses_test_labels"});
  SummaryTable differences({"landmark", "model", "baseline", "metric"}, {"few_events"});
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    const int cycle = options.landmarks[l];
    for (std::size_t model = 0; model < options.models.size(); ++model) {
      for (const MetricChoice metric : all_metrics_under(options.threshold)) {
        metrics.add({cycle, options.model_name(model), metric.name},
                    scores.summary(l, model, metric), {scores.few_events(l)});
      }
      for (std::size_t index = 0; index < threshold_rule_names.size(); ++index) {
        const auto rule = static_cast<ThresholdRule>(index);
        for (const MetricChoice metric : decision_metrics_under(rule)) {
          thresholds.add(
              {cycle, options.model_name(model), threshold_rule_names[index], metric.name},
              scores.summary(l, model, metric), {uses_test_labels(rule)});
        }
      }
    }
    for (const auto& [model, baseline] : model_pairs(options)) {
      for (const MetricChoice metric : all_metrics_under(options.threshold)) {
        differences.add(
            {cycle, options.model_name(model), options.model_name(baseline), metric.name},
            scores.difference(l, model, baseline, metric), {scores.few_events(l)});
      }
    }
  }
  tables["metrics"] = metrics.table();
  tables["thresholds"] = thresholds.table();
  tables["differences"] = differences.table();
}

void tabulate_over_landmarks(std::map<std::string, ResultTable>& tables,
                             const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  SummaryTable overall({"model", "baseline", "metric"}, {});
  SummaryTable calibration({"model", "from", "to", "forecasts", "expected"}, {});
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    for (const MetricChoice metric : all_metrics_under(options.threshold)) {
      overall.add({options.model_name(model), "", metric.name}, scores.summary({}, model, metric));
    }
    for (const CalibrationBin& bin : scores.calibration(model)) {
      calibration.add({options.model_name(model), bin.from, bin.to, bin.forecasts, bin.expected},
                      bin.observed);
    }
  }
  for (const auto& [model, baseline] : model_pairs(options)) {
    for (const MetricChoice metric : all_metrics_under(options.threshold)) {
      overall.add({options.model_name(model), options.model_name(baseline), metric.name},
                  scores.difference({}, model, baseline, metric));
    }
  }
  tables["overall"] = overall.table();
  tables["calibration"] = calibration.table();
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

/// One replicate, landmark and model.
struct StudyCell {
  TableRow key;  ///< which starts each of its rows
  const ReplicateResult& replicate;
  std::size_t landmark;
  std::size_t model;
};

StreamedTable cell_table(const EvaluateOptions& options, const FinishedUnits& units,
                         const std::vector<std::string>& columns,
                         void (*rows)(const StudyCell&, const RowSink&)) {
  return {joined<std::string>({"replicate", "landmark", "model"}, columns),
          [options, units, rows](const RowSink& sink) {
            for (const std::size_t unit : units.numbers) {
              const auto replicate = ReplicateResult::from_rows(units.read(unit), options);
              for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
                for (std::size_t model = 0; model < options.models.size(); ++model) {
                  rows({{unit + 1, options.landmarks[l], options.model_name(model)},
                        replicate,
                        l,
                        model},
                       sink);
                }
              }
            }
          }};
}

void forecast_rows(const StudyCell& cell, const RowSink& sink) {
  const LandmarkResult& landmark = cell.replicate.landmarks[cell.landmark];
  const ModelForecasts& forecasts = landmark.models[cell.model];
  TableRow row = cell.key;
  for (std::size_t i = 0; i < landmark.outcomes.size(); ++i) {
    const WindowOutcome& outcome = landmark.outcomes[i];
    const double label = outcome.status == WindowStatus::event ? 1 : 0;
    row.resize(cell.key.size());
    row.insert(row.end(), {cell.replicate.test_patients[i], forecasts.probability[i],
                           outcome.known() ? label : undefined, outcome.weight,
                           status_name(outcome.status), as_single(forecasts.mcse[i])});
    sink(row);
  }
}

void fit_rows(const StudyCell& cell, const RowSink& sink) {
  const auto& fit = cell.replicate.landmarks[cell.landmark].models[cell.model].fit;
  if (fit) sink(joined(cell.key, fit->row()));
}

StreamedTable score_table(const std::shared_ptr<const StudyScores>& scores,
                          const FinishedUnits& units) {
  const std::vector<MetricChoice> metrics = all_metrics_under(scores->options().threshold);
  StreamedTable table{{"replicate", "landmark", "model"}};
  for (const MetricChoice metric : metrics) table.columns.emplace_back(metric.name);
  table.for_each_row = [scores, metrics, numbers = units.numbers](const RowSink& sink) {
    const EvaluateOptions& options = scores->options();
    for (std::size_t index = 0; index < numbers.size(); ++index) {
      for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
        for (std::size_t model = 0; model < options.models.size(); ++model) {
          TableRow row{numbers[index] + 1, options.landmarks[l], options.model_name(model)};
          for (const MetricChoice metric : metrics)
            row.emplace_back(scores->value(index, l, model, metric));
          sink(row);
        }
      }
    }
  };
  return table;
}

}  // namespace

std::map<std::string, ResultTable> summary_tables(const StudyScores& scores,
                                                  const ResultTable& at_risk) {
  std::map<std::string, ResultTable> tables{{"at_risk", at_risk_table(at_risk, scores)}};
  tabulate_by_landmark(tables, scores);
  tabulate_over_landmarks(tables, scores);
  return tables;
}

std::map<std::string, StreamedTable> replicate_tables(
    const std::shared_ptr<const StudyScores>& scores, const FinishedUnits& units) {
  const EvaluateOptions& options = scores->options();
  return {
      {"forecasts",
       cell_table(options, units, {"patient", "probability", "outcome", "weight", "status", "mcse"},
                  forecast_rows)},
      {"fits", cell_table(options, units, FitRecord::columns(), fit_rows)},
      {"replicates", score_table(scores, units)}};
}

}  // namespace nadir
