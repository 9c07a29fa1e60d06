#include "host/report/fit/check_figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/models/progression.hpp"
#include "host/models/visit_law.hpp"
#include "host/report/fit/patient_panel.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_drawn_rows = 400;
constexpr std::size_t most_drawn_outliers = 60;
constexpr double largest_drawn_residual = 6;

Layer simulated_band(const std::vector<double>& days, const CheckedStatistic& statistic,
                     const std::string& label, Colour colour) {
  Layer layer{.label = label, .x = days, .colour = colour};
  for (const Interval& interval : statistic.simulated) {
    layer.lower.push_back(significant(interval.lower));
    layer.upper.push_back(significant(interval.upper));
  }
  return layer;
}

Layer observed_line(const std::vector<double>& days, const CheckedStatistic& statistic,
                    const std::string& label, Stroke stroke) {
  Layer layer{.label = label, .x = days, .colour = Colour::black, .stroke = stroke};
  for (const double value : statistic.observed) layer.y.push_back(significant(value));
  return layer;
}

Panel percentile_panel(const PredictiveCheck& check, const Cohort& cohort, ErrorScale error) {
  const std::string tails = "10th and 90th percentiles";
  Panel panel{
      .title = "Percentiles",
      .x = {"Days of treatment"},
      .y = {value_label(cohort),
            error == ErrorScale::lognormal ? AxisScale::log : AxisScale::linear},
      .layers = {simulated_band(check.days, check.p50, "Simulated", Colour::blue),
                 simulated_band(check.days, check.p10, "Simulated " + tails, Colour::orange),
                 simulated_band(check.days, check.p90, "Simulated " + tails, Colour::orange),
                 observed_line(check.days, check.p50, "Observed", Stroke::solid),
                 observed_line(check.days, check.p10, "Observed " + tails, Stroke::dashed),
                 observed_line(check.days, check.p90, "Observed " + tails, Stroke::dashed)}};
  // A few exploding curves must not squash the rest.
  const auto largest = [](const std::vector<double>& values) {
    return *std::max_element(values.begin(), values.end());
  };
  const double ceiling =
      largest(panel.layers.back().y) * (error == ErrorScale::lognormal ? 100 : 2);
  if (ceiling > 0 && !(largest(panel.layers[2].upper) < ceiling)) panel.y.max = ceiling;
  return panel;
}

/// Some of the rows, with the farthest outliers on top.
std::vector<Layer> row_points(const CurveFitResult& fit, const auto& x, const auto& y) {
  std::vector<Layer> layers{
      {.mark = Mark::points, .label = "Measured", .colour = Colour::black, .stroke = Stroke::thin},
      {.mark = Mark::points,
       .label = "Below the limit",
       .colour = Colour::sky,
       .stroke = Stroke::thin},
      {.mark = Mark::points, .label = "Outlier", .colour = Colour::vermilion}};
  const auto add = [&](Layer& layer, const FittedRow& row) {
    layer.x.push_back(significant(x(row)));
    layer.y.push_back(significant(y(row)));
  };
  // One row from each run of rows, at a place that does not keep step with a schedule of visits.
  const std::size_t run = (fit.rows.size() + most_drawn_rows - 1) / most_drawn_rows;
  Random random(0, {});
  for (std::size_t first = 0; first + run <= fit.rows.size(); first += run) {
    const FittedRow& row = fit.rows[first + random.index(run)];
    if (!row.outlier) add(layers[row.visit.censored ? 1 : 0], row);
  }
  for (std::size_t i = 0; i < std::min(fit.outliers.size(), most_drawn_outliers); ++i)
    add(layers[2], fit.rows[fit.outliers[i]]);
  std::erase_if(layers, [](const Layer& layer) { return layer.x.empty(); });
  return layers;
}

Panel residual_panel(const CurveFitResult& fit, Axis axis, const std::vector<RowBin>& bins,
                     double least, const auto& x) {
  const auto drawn = [](double residual) {
    return significant(std::clamp(residual, -largest_drawn_residual, largest_drawn_residual));
  };
  Panel panel{.x = std::move(axis),
              .y = {"Quantile residual"},
              .layers = row_points(fit, x, [&](auto& row) { return drawn(row.residual); })};
  Layer trend{.label = "Mean ± SD of all rows", .colour = Colour::blue};
  for (const RowBin& bin : bins) {
    if (bin.span.middle < least) continue;
    const double sd = std::sqrt(std::max(bin.spread * bin.spread - bin.mean * bin.mean, 0.0));
    trend.x.push_back(significant(bin.span.middle));
    trend.y.push_back(drawn(bin.mean));
    trend.lower.push_back(drawn(bin.mean - sd));
    trend.upper.push_back(drawn(bin.mean + sd));
  }
  panel.layers.push_back(std::move(trend));
  panel.layers.push_back({.mark = Mark::horizontal, .y = {-1, 0, 1}, .stroke = Stroke::dashed});
  return panel;
}

}  // namespace

Figure residuals_figure(const CurveFitResult& fit) {
  const ErrorSpec& error = fit.model.error;
  const auto value = [&](const FittedRow& row) { return value_or_limit(error, row.visit); };
  const auto [lowest, highest] = std::ranges::minmax(fit.rows, {}, value);
  const bool log = error.family.vanishes() && value(lowest) > 0;
  // Under the limit a curve may sink without bound.
  const double least = log ? value(lowest) / 5 : 0;
  const auto fitted = [&](const FittedRow& row) { return std::max(row.fitted, least); };
  const AxisScale scale = log ? AxisScale::log : AxisScale::linear;
  const Axis across{with_unit("Fitted value", fit.cohort.unit), scale};
  Panel observed{.x = across,
                 .y = {with_unit("Observed value", fit.cohort.unit), scale},
                 .layers = row_points(fit, fitted, value)};
  observed.layers.push_back(diagonal(least, value(highest)));
  return {
      "residuals",
      "Residuals",
      fmt::format("If the model is right, residuals are standard normal: the band follows the "
                  "dashed lines. Those beyond ±{:g}{} are drawn at the edge. Points are at most {} "
                  "rows and the {} farthest outliers; fitted.csv holds all.",
                  largest_drawn_residual, log ? ", and curves far under every value," : "",
                  most_drawn_rows, most_drawn_outliers),
      {residual_panel(fit, {"Days of treatment"}, residuals_by_time(fit.rows), 0,
                      [](const FittedRow& row) { return row.visit.time; }),
       residual_panel(fit, across, residuals_by_curve(fit.rows), least, fitted),
       std::move(observed)},
      3};
}

Figure predictive_check_figure(const CurveFitResult& fit) {
  const PredictiveCheck& check = fit.check.value();
  const Cohort& cohort = fit.cohort;
  Figure figure{
      "predictive_check",
      "Visual predictive check",
      fmt::format(
          "Lines: the observed median and percentiles in bins of time{}. Bands: where 90% of "
          "{} cohorts of new patients, simulated from the posterior on the same visits, put "
          "them. Since follow-up tends to end at progression, observed and simulated series "
          "alike are cut after {}.",
          check.patients < cohort.patients.size()
              ? fmt::format(", for {} evenly chosen patients", check.patients)
              : "",
          check.simulations, describe_rule(check.stop, cohort.unit)),
      {percentile_panel(check, cohort, fit.model.error.family.scale)}};
  if (check.percent_censored) {
    figure.panels.push_back(
        {"Share below the limit",
         {"Days of treatment"},
         {.label = "Values (%)", .min = 0},
         {simulated_band(check.days, *check.percent_censored, "Simulated", Colour::blue),
          observed_line(check.days, *check.percent_censored, "Observed", Stroke::solid)}});
  }
  return figure;
}

}  // namespace nadir
