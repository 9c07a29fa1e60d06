#include "host/analysis/calibrate/tally.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"

namespace nadir {

CalibrationLimits read_calibration_limits(const Settings& settings) {
  return {settings.number("calibrate.false_alarm", {1e-6, 0.5}),
          settings.number("calibrate.failed_share", unit_interval)};
}

void VariableTally::add(const RankedValue& value) {
  const Summary& posterior = value.posterior;
  ++counts_.at(value.rank);
  ++simulations_;
  const bool covered = posterior.q2_5 <= value.truth && value.truth <= posterior.q97_5;
  covered_ += std::isnan(posterior.q2_5) ? undefined : static_cast<double>(covered);
  widths_ += posterior.q97_5 - posterior.q2_5;
  errors_ += posterior.mean - value.truth;
  squared_errors_ += (posterior.mean - value.truth) * (posterior.mean - value.truth);
  variances_ += posterior.sd * posterior.sd;
  const double step = posterior.mean - mean_of_means_;
  mean_of_means_ += average(step);
  squares_of_means_ += step * (posterior.mean - mean_of_means_);
}

// A rank that straddles an end of the range counts in part, so uniform ranks give exactly `mass`.
double VariableTally::rank_coverage(double mass) const {
  const auto values = static_cast<double>(counts_.size());
  double inside = 0;
  for (std::size_t rank = 0; rank < counts_.size(); ++rank) {
    const double from = std::max(static_cast<double>(rank), values * (1 - mass) / 2);
    const double to = std::min(static_cast<double>(rank + 1), values * (1 + mass) / 2);
    inside += static_cast<double>(counts_[rank]) * std::max(0.0, to - from);
  }
  return average(inside);
}

double VariableTally::rmse() const { return std::sqrt(average(squared_errors_)); }

// The prior's variance by the law of total variance, which is far steadier than the truths' own.
double VariableTally::contraction() const {
  const double between = squares_of_means_ / static_cast<double>(simulations_ - 1);
  return between / (between + average(variances_));
}

// By the first two Legendre components, as in Neyman's smooth test. A large shift raises both.
std::string VariableTally::departure() const {
  double shift = 0;
  double spread = 0;
  for (std::size_t rank = 0; rank < counts_.size(); ++rank) {
    const double x = static_cast<double>(2 * rank + 1) / static_cast<double>(counts_.size()) - 1;
    shift += static_cast<double>(counts_[rank]) * std::numbers::sqrt3 * x;
    spread += static_cast<double>(counts_[rank]) * std::sqrt(5) * (3 * x * x - 1) / 2;
  }
  if (2 * std::abs(shift) > std::abs(spread)) return shift > 0 ? "too low" : "too high";
  return spread > 0 ? "too narrow" : "too wide";
}

std::string DesignTally::label() const {
  return fmt::format("{}, {}, noise {:g}", counted(static_cast<std::size_t>(size), "patient"),
                     counted(static_cast<std::size_t>(visits), "visit"), noise);
}

Figure ecdf_figure(const DesignTally& design, std::string name, double false_alarm) {
  const std::size_t sample = design.variables.front().simulations();
  const std::size_t values = design.variables.front().counts().size();
  const auto difference = [&](std::size_t count, std::size_t rank) {
    return significant(static_cast<double>(count) / static_cast<double>(sample) -
                       static_cast<double>(rank + 1) / static_cast<double>(values));
  };
  const EcdfBand band = simultaneous_band(sample, values, false_alarm);
  Layer blank{.x = {0}, .y = {0}, .lower = {0}, .upper = {0}, .colour = Colour::blue};
  for (std::size_t rank = 0; rank < values; ++rank) {
    blank.x.push_back(significant(static_cast<double>(rank + 1) / static_cast<double>(values)));
    blank.lower.push_back(difference(band.lower[rank], rank));
    blank.upper.push_back(difference(band.upper[rank], rank));
  }
  Figure figure{.name = std::move(name),
                .title = "Ranks of the true values: " + design.label(),
                .caption =
                    "The ECDF of the ranks less the uniform one. The bands are simultaneous over "
                    "every panel. A hump above a band means a posterior that lies too high; above "
                    "and then below, one that is too narrow."};
  for (const VariableTally& variable : design.variables) {
    Layer layer = blank;
    std::size_t total = 0;
    for (std::size_t rank = 0; rank < values; ++rank) {
      total += variable.counts()[rank];
      layer.y.push_back(difference(total, rank));
    }
    figure.panels.push_back(
        {variable.name(), {"Fractional rank"}, {"ECDF difference"}, {horizontal_rule(0), layer}});
  }
  return figure;
}

Figure contraction_figure(const std::vector<DesignTally>& designs) {
  std::vector<std::string> labels(designs.size());
  std::transform(designs.begin(), designs.end(), labels.begin(), std::mem_fn(&DesignTally::label));
  std::vector<std::string> names;
  Layer cells{Mark::heat};
  for (const VariableTally& first : designs.front().variables) {
    std::vector<double> contractions;
    for (const DesignTally& design : designs) {
      for (const VariableTally& variable : design.variables) {
        if (variable.name() != first.name() || std::isnan(variable.contraction())) continue;
        contractions.push_back(significant(variable.contraction()));
      }
    }
    if (contractions.size() < designs.size()) continue;
    for (std::size_t design = 0; design < designs.size(); ++design) {
      cells.x.push_back(static_cast<double>(names.size()));
      cells.y.push_back(static_cast<double>(design));
      cells.value.push_back(contractions[design]);
    }
    names.push_back(first.name());
  }
  return {.name = "contraction",
          .title = "What each design identifies",
          .caption = "Contraction: near 1 the data settle the value, and near 0 the prior does.",
          .panels = {{.x = category_axis("Variable", names),
                      .y = category_axis("Design", labels),
                      .layers = {cells}}}};
}

}  // namespace nadir
