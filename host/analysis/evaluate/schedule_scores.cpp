#include "host/analysis/evaluate/schedule_scores.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace nadir {
namespace {

/// A stored row holds the members of TestSchedule, and then the metrics.
constexpr std::size_t first_schedule_metric = 3;

std::vector<Datum> stored_schedule(const TestSchedule& schedule,
                                   std::span<const ReplayOutcome> outcomes, double late_after) {
  std::vector<Datum> row{schedule.model, schedule.risk_limit, schedule.gap};
  for (const double value : schedule_metrics(outcomes, late_after)) row.emplace_back(value);
  return row;
}

std::string describe_trade(const ScheduleSummary& summary) {
  const double delay = summary.metrics[ScheduleMetric::mean_delay].mean;
  return fmt::format(
      "saved {:.0f}% of tests{}", 100 * summary.metrics[ScheduleMetric::tests_saved].mean,
      std::isnan(delay) ? "" : fmt::format(" and found progression {:.1f} days later", delay));
}

}  // namespace

std::array<double, ScheduleMetric::count> schedule_metrics(std::span<const ReplayOutcome> outcomes,
                                                           double late_after) {
  double tests = 0, recorded = 0, premature = 0;
  double progressions = 0, delays = 0, late = 0, inferred = 0;
  for (const ReplayOutcome& outcome : outcomes) {
    tests += outcome.tests;
    recorded += outcome.recorded_tests;
    premature += outcome.premature ? 1 : 0;
    if (!outcome.delay) continue;
    ++progressions;
    delays += *outcome.delay;
    late += outcome.missed || *outcome.delay > late_after ? 1 : 0;
    inferred += outcome.inferred ? 1 : 0;
  }
  const auto ratio = [](double part, double whole) { return whole > 0 ? part / whole : undefined; };
  return {ratio(recorded - tests, recorded),
          ratio(delays, progressions),
          ratio(late, progressions),
          ratio(inferred, progressions),
          ratio(premature, static_cast<double>(outcomes.size())),
          progressions};
}

ScheduleRows replay_replicate(const Study& study, std::size_t replicate, const QuickModel& quick,
                              const Correction& correction, const Context& context) {
  const ScheduleOptions& options = study.options.schedule;
  const ForecastSettings& forecast = study.forecast;
  std::vector<const Patient*> patients;
  for (const std::size_t i : study.split_of(replicate).test)
    patients.push_back(&study.cohort.patients[i]);
  const auto replay = [&](std::span<const double> levels, const Adviser& adviser) {
    return replay_schedules(forecast.rule, patients, levels, options.leeway, adviser);
  };
  ScheduleRows rows;
  const auto follow_advice = [&](const char* model, const Correction& used) {
    const auto outcomes =
        replay(options.risk_limits, curve_adviser(quick, used, forecast, context));
    for (std::size_t i = 0; i < outcomes.size(); ++i)
      rows.push_back(
          stored_schedule({model, options.risk_limits[i]}, outcomes[i], options.late_after));
  };
  if (is_corrected(study.options.models.back())) follow_advice("population", correction);
  if (study.options.index_of(StudyModel::uncorrected)) follow_advice("uncorrected", {});
  for (const double cycles : options.fixed_cycles) {
    const double gap = cycles * forecast.cycle;
    rows.push_back(stored_schedule({.model = fmt::format("every-{:g}-days", gap), .gap = gap},
                                   replay({&gap, 1}, fixed_adviser()).front(), options.late_after));
  }
  return rows;
}

std::vector<ScheduleSummary> summarise_schedules(std::span<const ScheduleRows> replicates,
                                                 const StudyScores& scores) {
  std::vector<ScheduleSummary> summaries;
  if (replicates.empty()) return summaries;
  for (const std::vector<Datum>& first : replicates.front()) {
    ScheduleSummary summary{{first.at(0).text(), first.at(1).number(), first.at(2).number()}};
    for (std::size_t metric = 0; metric < ScheduleMetric::count; ++metric) {
      std::vector<double> values;
      for (const ScheduleRows& rows : replicates)
        values.push_back(rows.at(summaries.size()).at(first_schedule_metric + metric).number());
      MetricSummary& over_all = summary.metrics[metric] = scores.over_replicates(std::move(values));
      // An interval about the mean may reach values that the metric cannot take.
      if (metric != ScheduleMetric::tests_saved && over_all.lower < 0) over_all.lower = 0;
      const bool share = metric == ScheduleMetric::tests_saved || metric == ScheduleMetric::late;
      if (share && over_all.upper > 1) over_all.upper = 1;
    }
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

ResultTable schedule_table(std::span<const ScheduleSummary> summaries) {
  constexpr auto names = ScheduleMetric::names;
  constexpr std::size_t main = ScheduleMetric::with_intervals;
  ResultTable table{.columns = {"model", "risk_limit"}};
  std::vector<std::string>& columns = table.columns;
  columns.insert(columns.end(), names.begin(), names.begin() + main);
  for (std::size_t i = 0; i < main; ++i) {
    for (const char* end : {"lower", "upper"})
      columns.push_back(fmt::format("{}_{}", names[i], end));
  }
  columns.insert(columns.end(), names.begin() + main, names.end());
  columns.emplace_back("replicates");
  for (const auto& [schedule, metrics] : summaries) {
    std::vector<Datum> row{schedule.model, schedule.risk_limit};
    for (std::size_t i = 0; i < main; ++i) row.emplace_back(metrics[i].mean);
    for (std::size_t i = 0; i < main; ++i)
      row.insert(row.end(), {metrics[i].lower, metrics[i].upper});
    for (std::size_t i = main; i < metrics.size(); ++i) row.emplace_back(metrics[i].mean);
    row.emplace_back(metrics[ScheduleMetric::mean_delay].replicates);
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::string describe_schedules(std::span<const ScheduleSummary> summaries) {
  const auto saved = [](const ScheduleSummary& summary) {
    return summary.metrics[ScheduleMetric::tests_saved].mean;
  };
  if (summaries.empty() || std::isnan(saved(summaries.front()))) return "";
  const auto limits = std::ranges::count_if(summaries, [&](const ScheduleSummary& summary) {
    return summary.schedule.model == summaries.front().schedule.model;
  });
  const ScheduleSummary& advice = summaries[(limits - 1) / 2];
  const ScheduleSummary& fixed =
      *std::ranges::min_element(summaries, {}, [&](const ScheduleSummary& summary) {
        return summary.schedule.fixed() ? std::abs(saved(summary) - saved(advice)) : INFINITY;
      });
  return fmt::format("On average, the advice on the next visit at a risk limit of {:g}% {}{}.",
                     100 * advice.schedule.risk_limit, describe_trade(advice),
                     fixed.schedule.fixed() ? fmt::format("; a test every {:g} days {}",
                                                          fixed.schedule.gap, describe_trade(fixed))
                                            : "");
}

}  // namespace nadir
