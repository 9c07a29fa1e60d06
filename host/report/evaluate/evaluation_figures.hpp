// The figures of a study.
#pragma once

#include "host/analysis/evaluate/evaluate.hpp"
#include "host/report/figure.hpp"

namespace nadir {

class StudyFigures {
 public:
  explicit StudyFigures(const StudyScores& scores) : options_(scores.options()), scores_(scores) {}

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

  const EvaluateOptions& options_;
  const StudyScores& scores_;
};

/// "AUC", "Brier score", ...
std::string metric_title(std::string_view name);

}  // namespace nadir
