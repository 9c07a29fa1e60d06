#include "host/report/evaluate/schedule_report.hpp"

#include <fmt/core.h>

#include <cmath>

namespace nadir {
namespace {

/// Each model's limits are joined by a line, and so are the fixed schedules.
Panel schedule_panel(std::span<const ScheduleSummary> summaries, std::size_t metric, double scale,
                     std::string label) {
  Panel panel{.x = {"Tests saved (%)"}, .y = {.label = std::move(label), .min = 0}};
  std::vector<Layer> lines;
  for (const auto& [schedule, metrics] : summaries) {
    const std::string name = schedule.fixed() ? "Fixed schedules" : "Advice of " + schedule.model;
    if (lines.empty() || lines.back().label != name) {
      const Colour advice = schedule.model == "population" ? Colour::blue : Colour::sky;
      lines.push_back({.label = name, .colour = schedule.fixed() ? Colour::grey : advice});
    }
    const MetricSummary& cost = metrics[metric];
    lines.back().add(100 * metrics[ScheduleMetric::tests_saved].mean, scale * cost.mean,
                     scale * cost.lower, scale * cost.upper);
  }
  for (Layer& line : lines) {
    panel.layers.push_back({.label = line.label, .x = line.x, .y = line.y, .colour = line.colour});
    line.mark = Mark::points;
    panel.layers.push_back(std::move(line));
  }
  return panel;
}

Figure schedule_figure(std::span<const ScheduleSummary> summaries, double late_after) {
  return {.name = "schedule",
          .title = "Tests saved against delay in finding progression",
          .caption =
              "Lower and further right is better. Each point is a risk limit or a fixed gap "
              "of the table below, with its interval over replicates.",
          .panels = {schedule_panel(summaries, ScheduleMetric::mean_delay, 1, "Mean delay (days)"),
                     schedule_panel(summaries, ScheduleMetric::late, 100,
                                    fmt::format("Found over {:g} days late (%)", late_after))}};
}

std::string schedule_cell(const MetricSummary& summary, double scale) {
  if (std::isnan(summary.mean)) return "NA";
  const std::string mean = fmt::format("{:.1f}", scale * summary.mean);
  if (std::isnan(summary.lower)) return mean;
  return fmt::format("{} ({:.1f} to {:.1f})", mean, scale * summary.lower, scale * summary.upper);
}

ResultTable readable_schedules(std::span<const ScheduleSummary> summaries,
                               const StudyScores& scores) {
  ResultTable table{
      .columns = {"Schedule", "Tests saved (%)", "Mean delay (days)", "Late (%)", "Inferred (%)"},
      .title = "Schedules replayed on the test patients",
      .caption =
          fmt::format("Against taking every recorded visit, with {}. A delay is inferred if the "
                      "record ended before the schedule had confirmed the progression.",
                      scores.describe_intervals())};
  for (const auto& [schedule, metrics] : summaries) {
    table.rows.push_back({schedule.fixed() ? fmt::format("Every {:g} days", schedule.gap)
                                           : fmt::format("{} at a risk of {:g}%", schedule.model,
                                                         100 * schedule.risk_limit),
                          schedule_cell(metrics[ScheduleMetric::tests_saved], 100),
                          schedule_cell(metrics[ScheduleMetric::mean_delay], 1),
                          schedule_cell(metrics[ScheduleMetric::late], 100),
                          schedule_cell({.mean = metrics[ScheduleMetric::inferred].mean}, 100)});
  }
  return table;
}

}  // namespace

void add_monitoring_study(Report& report, const Evaluation& evaluation) {
  if (evaluation.schedules.empty()) return;
  const EvaluateOptions& options = evaluation.scores->options();
  report.sections.push_back({"The monitoring study",
                             {schedule_figure(evaluation.schedules, options.schedule.late_after),
                              readable_schedules(evaluation.schedules, *evaluation.scores)}});
  report.methods += fmt::format(
      " Schedules of tests were replayed on the test patients, from the values of the visits taken "
      "alone. Each took the last recorded visit within {:g} times the gap that it asked for, or "
      "else the next, and the next after a high value. Delay ran from the whole record's "
      "confirmation of marker progression to the schedule's. Where the record ended first, the "
      "marker was taken to stay high.",
      1 + options.schedule.leeway);
}

}  // namespace nadir
