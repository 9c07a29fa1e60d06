#include "host/report/fit/check_figures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/models/progression.hpp"
#include "host/report/fit/patient_panel.hpp"

namespace nadir {
namespace {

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

}  // namespace

Figure predictive_check_figure(const PredictiveCheck& check, const Cohort& cohort,
                               ErrorScale error) {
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
      {percentile_panel(check, cohort, error)}};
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
