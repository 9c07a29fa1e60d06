// The figures of a study.
#pragma once

#include "host/analysis/evaluate/study_tables.hpp"
#include "host/report/figure.hpp"

namespace nadir {

class StudyFigures {
 public:
  StudyFigures(const StudySettings& settings, const StudyScores& scores)
      : settings_(settings), scores_(scores) {}

  Figure at_risk(const ResultTable& numbers) const;
  Figure metrics() const;
  Figure differences() const;
  Figure calibration() const;
  Figure under_threshold(ThresholdRule rule) const;
  Figure diagnostics(const FitTally& tally) const;

 private:
  Panel by_landmark(Axis y) const;
  Layer model_layer(std::size_t model) const;
  Panel metric_panel(MetricChoice metric) const;
  std::string bands() const;

  const StudySettings& settings_;
  const StudyScores& scores_;
};

/// "AUC", "Brier score", ...
std::string metric_title(std::string_view name);
MetricChoice metric_named(std::string_view name, ThresholdRule rule);
/// "the event rate among training patients at risk", ...
std::string describe_threshold(ThresholdRule rule, const StudySettings& settings);

}  // namespace nadir
