// The files and the report of a survival study.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "host/analysis/survival/survival.hpp"
#include "host/report/axis_map.hpp"
#include "host/report/fit/methods.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

constexpr std::array<const char*, 2> split_labels{"At or below the median", "Above the median"};
constexpr std::array<const char*, 2> split_rows{"Below", "Above"};
constexpr std::array split_colours{Colour::blue, Colour::vermilion};
constexpr std::size_t most_tests_drawn = 20;

std::string p_value_text(double p_value) {
  if (std::isnan(p_value)) return "not defined";
  return p_value < 0.001 ? "p < 0.001" : fmt::format("p = {:#.2g}", p_value);
}

void add_survival_curve(Panel& panel, const KaplanMeier& curve, std::size_t group, double mass) {
  if (curve.steps().empty()) return;
  Layer steps{Mark::step, split_labels.at(group), {0}, {1}, {1}, {1}, {}, split_colours.at(group)};
  Layer censored{.mark = Mark::crosses, .colour = steps.colour};
  for (const KaplanMeier::Step& step : curve.steps()) {
    if (step.censored > 0) censored.add(step.time, significant(step.survival));
    if (step.events == 0 && &step != &curve.steps().back()) continue;
    const Interval interval = survival_interval(step, mass);
    steps.add(step.time, significant(step.survival), significant(interval.lower),
              significant(interval.upper));
  }
  panel.layers.push_back(std::move(steps));
  panel.layers.push_back(std::move(censored));
}

Panel survival_panel(const MedianSplit& split, const SurvivalOptions& options) {
  Panel panel{
      fmt::format("{} (log-rank {})", split.effect, p_value_text(split.test.p_value)),
      {.label = options.landmark ? "Days since the landmark" : "Days of treatment", .min = 0},
      {.label = "Share free of the event", .min = 0, .max = 1}};
  for (std::size_t group = 0; group < 2; ++group)
    add_survival_curve(panel, split.curves[group], group, options.interval);
  const std::vector<Tick> ticks = AxisMap(panel, Direction::across).ticks(4.5);
  for (std::size_t group = 0; group < 2; ++group) {
    Layer counts{
        .mark = Mark::counts, .label = split_rows.at(group), .colour = split_colours.at(group)};
    for (const Tick& tick : ticks) {
      counts.add(tick.value, static_cast<double>(split.curves[group].at_risk(tick.value)));
    }
    panel.layers.push_back(std::move(counts));
  }
  return panel;
}

ResultTable groups_table(const std::vector<MedianSplit>& splits) {
  ResultTable table{
      {"Effect", "Group", "Patients", "Events", "Median time (days)"}, {}, "The groups"};
  for (const MedianSplit& split : splits) {
    for (std::size_t group = 0; group < 2; ++group) {
      const KaplanMeier& curve = split.curves[group];
      const double time = median_survival(curve);
      table.rows.push_back(
          {split.effect, (group == 0 ? "≤ " : "> ") + readable(split.cut), curve.at_risk(0),
           event_count(curve),
           std::isnan(time) && curve.at_risk(0) > 0 ? Datum("not reached") : Datum(time)});
    }
  }
  return table;
}

/// `forest` takes the interval, on a new row of the panel.
void add_forest_row(Panel& panel, Layer& forest, const std::string& name,
                    const Interval& interval) {
  forest.add(interval.middle, static_cast<double>(panel.y.categories.size()), interval.lower,
             interval.upper);
  panel.y.categories.push_back(name);
}

/// One row of each a model.
std::pair<ResultTable, Figure> hazard_ratios(const Survival& study) {
  const double mass = study.options.interval;
  ResultTable table{
      {"Term", "Hazard ratio", fmt::format("{:g}%", 50 * (1 - mass)),
       fmt::format("{:g}%", 50 * (1 + mass)), "Wald p"},
      {},
      "Cox models",
      "Each row is a model of its own. rho_s is negative, so above its median means slower decay."};
  Panel panel{.x = {"Hazard ratio", AxisScale::log},
              .y = category_axis("", {}),
              .layers = {vertical_rule(1)}};
  Layer forest{.mark = Mark::forest};
  for (const auto& [term, ratio, p_value, note] : study.hazard_ratios) {
    table.rows.push_back({term, ratio.middle, ratio.lower, ratio.upper, p_value});
    add_forest_row(panel, forest, term, ratio);
  }
  panel.layers.push_back(std::move(forest));
  const std::string caption = fmt::format("With {:g}% intervals.", 100 * mass);
  return {table, {"hazard_ratios", "Hazard ratios", caption, {panel}}};
}

Figure kaplan_meier_figure(const Survival& study) {
  Figure figure{"kaplan_meier", "Time to the event, by each effect's posterior median",
                fmt::format("Kaplan-Meier estimates with {:g}% bands; crosses mark censoring.",
                            100 * study.options.interval)};
  if (std::ranges::none_of(study.times, [](auto& time) { return time.has_value(); })) return figure;
  for (const MedianSplit& split : study.splits)
    figure.panels.push_back(survival_panel(split, study.options));
  return figure;
}

std::string compared_name(const std::string& effect, const SurvivalOptions& options) {
  const CurveSpec& curve = options.model.spec.curve;
  const auto k = std::ranges::find(curve.effects, effect, &Effect::name) - curve.effects.begin();
  return options.scale == EffectScale::natural ? effect
                                               : curve.transformed_name(static_cast<int>(k));
}

/// `tests` are in the order of their p-values.
Panel difference_forest(const std::vector<CovariateTest>& tests, const std::string& effect,
                        const SurvivalOptions& options) {
  Panel panel{effect,
              {"Difference in " + compared_name(effect, options)},
              category_axis("", {}),
              {vertical_rule(0)}};
  for (const CovariateTest& test : tests) {
    if (test.effect != effect || panel.y.categories.size() == most_tests_drawn) continue;
    const bool found = test.q_value <= options.false_discovery_rate;
    // Unlabelled layers share their row's centre line.
    panel.layers.push_back(
        {.mark = Mark::forest, .colour = found ? Colour::vermilion : Colour::grey});
    add_forest_row(panel, panel.layers.back(), test.contrast + (found ? " *" : ""),
                   test.difference);
  }
  return panel;
}

ReportSection tests_section(const Survival& study) {
  const SurvivalOptions& options = study.options;
  std::vector<CovariateTest> tests = study.tests;
  std::erase_if(tests, [](const CovariateTest& test) { return std::isnan(test.p_value); });
  if (tests.empty()) return {};
  std::ranges::stable_sort(tests, {}, &CovariateTest::p_value);
  Figure figure{
      "covariate_tests", "Effects by covariate",
      fmt::format("Differences of the mean posterior median, with unadjusted {:g}% intervals, for "
                  "up to {} covariates with the smallest p-values. A star marks q ≤ {}.",
                  100 * options.interval, most_tests_drawn, options.false_discovery_rate)};
  for (const FittedEffect& effect : study.effects)
    figure.panels.push_back(difference_forest(tests, effect.name, options));
  ResultTable table{{"Covariate", "Effect", "Difference", "Lower", "Upper", "p", "q"},
                    {},
                    "The tests with the smallest p-values",
                    "tests.csv holds them all."};
  for (const CovariateTest& test : tests | std::views::take(most_tests_drawn)) {
    table.rows.push_back({test.contrast, compared_name(test.effect, options),
                          test.difference.middle, test.difference.lower, test.difference.upper,
                          test.p_value, test.q_value});
  }
  return {"Covariates", {std::move(figure), std::move(table)}};
}

std::string survival_methods(const Survival& study) {
  const SurvivalOptions& options = study.options;
  std::string text = fmt::format(
      "The event was {}. {} Patients at risk were split at the median of each effect's posterior "
      "medians and compared by Kaplan-Meier estimates with log-log Greenwood intervals, the "
      "log-rank test and Cox regression with Efron's handling of ties; a second Cox model took the "
      "transformed effect as a continuous term. These treat the posterior medians as known.",
      study.event, origin_sentence(options));
  if (study.covariates.empty()) return text;
  return text +
         fmt::format(
             " The medians of all fitted patients were compared between the levels of each binary "
             "covariate by {} t test on the {} scale, with Benjamini-Hochberg q-values over all "
             "tests and a false discovery rate of {}.",
             options.variances == Variances::equal ? "Student's" : "Welch's",
             options.scale == EffectScale::natural ? "natural" : "transformed",
             options.false_discovery_rate);
}

}  // namespace

void present(const Survival& study, Result& result) {
  result.add_sources(study.cohort.sources);
  result.add(study.findings);
  result.write("effects.csv", study.tables.effects);
  result.write("curves.csv", study.tables.curves);
  result.write("cox.csv", study.tables.cox);
  result.write("tests.csv", study.tables.tests);
  present(study.sampled, result);

  const auto [table, forest] = hazard_ratios(study);
  result.show(table);
  Report& report = result.report;
  report.title = "Survival by fitted effects";
  report.sections.insert(
      report.sections.begin(),
      {{"Survival", {kaplan_meier_figure(study), groups_table(study.splits), table, forest}},
       tests_section(study)});
  report.methods = fmt::format("{} {} {}", curve_methods(study.cohort, study.model),
                               sampling_methods(study.sampled, study.options.sampler.rule),
                               survival_methods(study));
}

}  // namespace nadir
