#include "host/core/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nadir {
namespace {

bool holds_nan(std::span<const double> values) {
  return std::ranges::any_of(values, [](double value) { return std::isnan(value); });
}

/// Equal neighbours may both be infinite, where interpolation would give NaN.
double between_neighbours(double low, double high, double share) {
  return share == 0 || low == high ? low : low + share * (high - low);
}

/// Selection takes linear time. Values before `first` are already known to be the smallest.
double select_quantile(std::span<double> values, double probability, std::size_t& first) {
  const double position = probability * static_cast<double>(values.size() - 1);
  const auto index = static_cast<std::size_t>(position);
  const auto rest = values.subspan(first);
  const auto nth = rest.begin() + static_cast<std::ptrdiff_t>(index - first);
  std::nth_element(rest.begin(), nth, rest.end());
  first = index;
  if (index + 1 == values.size()) return *nth;
  return between_neighbours(*nth, *std::min_element(nth + 1, rest.end()),
                            position - static_cast<double>(index));
}

double centred_products(std::span<const double> first, std::span<const double> second) {
  const double first_mean = mean(first);
  const double second_mean = mean(second);
  double sum = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    sum += (first[i] - first_mean) * (second[i] - second_mean);
  }
  return sum;
}

/// The positions of the values that are not NaN, smallest value first.
std::vector<std::size_t> ascending_order(std::span<const double> values) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) order.push_back(i);
  }
  std::ranges::sort(order, [&](auto a, auto b) { return values[a] < values[b]; });
  return order;
}

}  // namespace

double mean(std::span<const double> values) {
  if (values.empty()) return undefined;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance(std::span<const double> values) {
  if (values.size() < 2) return undefined;
  return centred_products(values, values) / static_cast<double>(values.size() - 1);
}

double standard_deviation(std::span<const double> values) { return std::sqrt(variance(values)); }

double correlation(std::span<const double> first, std::span<const double> second) {
  const double scale = std::sqrt(centred_products(first, first) * centred_products(second, second));
  return scale > 0 ? centred_products(first, second) / scale : undefined;
}

double quantile(std::vector<double> values, double probability) {
  if (values.empty() || holds_nan(values)) return undefined;
  std::size_t first = 0;
  return select_quantile(values, probability, first);
}

double sorted_quantile(std::span<const double> sorted, double probability) {
  if (sorted.empty()) return undefined;
  const double position = probability * static_cast<double>(sorted.size() - 1);
  const auto index = static_cast<std::size_t>(position);
  return between_neighbours(sorted[index], sorted[std::min(index + 1, sorted.size() - 1)],
                            position - static_cast<double>(index));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

Interval central_interval(std::span<double> values, double mass) {
  if (values.empty() || holds_nan(values)) return {};
  std::size_t first = 0;
  return {select_quantile(values, (1 - mass) / 2, first), select_quantile(values, 0.5, first),
          select_quantile(values, (1 + mass) / 2, first)};
}

std::vector<double> ranks(std::span<const double> values) {
  const auto order = ascending_order(values);
  std::vector<double> result(values.size(), undefined);
  for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
    while (last < order.size() && values[order[last]] == values[order[first]]) ++last;
    for (std::size_t i = first; i < last; ++i) {
      result[order[i]] = static_cast<double>(first + last + 1) / 2;
    }
  }
  return result;
}

std::vector<double> benjamini_hochberg(std::span<const double> p_values) {
  const auto order = ascending_order(p_values);
  const auto tests = static_cast<double>(order.size());
  std::vector<double> q_values(p_values.size(), undefined);
  double smallest = 1;
  for (std::size_t rank = order.size(); rank > 0; --rank) {
    const std::size_t test = order[rank - 1];
    smallest = std::min(smallest, p_values[test] * tests / static_cast<double>(rank));
    q_values[test] = smallest;
  }
  return q_values;
}

KaplanMeier::KaplanMeier(std::vector<EventTime> times) {
  std::ranges::sort(times, {}, &EventTime::time);
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (steps_.empty() || steps_.back().time != times[i].time) {
      steps_.push_back({.time = times[i].time, .at_risk = times.size() - i});
    }
    ++(times[i].event ? steps_.back().events : steps_.back().censored);
  }
  double survival = 1;
  double greenwood = 0;
  for (Step& step : steps_) {
    const auto at_risk = static_cast<double>(step.at_risk);
    const auto events = static_cast<double>(step.events);
    step.survival = survival *= 1 - events / at_risk;
    step.greenwood = greenwood += events / (at_risk * (at_risk - events));
  }
}

double KaplanMeier::at(double time) const {
  const auto next = std::ranges::upper_bound(steps_, time, {}, &Step::time);
  return next == steps_.begin() ? 1 : std::prev(next)->survival;
}

std::size_t KaplanMeier::at_risk(double time) const {
  const auto next = std::ranges::lower_bound(steps_, time, {}, &Step::time);
  return next == steps_.end() ? 0 : next->at_risk;
}

}  // namespace nadir
