#include "host/report/axis_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "host/data/units.hpp"

namespace nadir {
namespace {

constexpr double axis_margin = 0.04;
/// Beyond this, the difference of two values could overflow.
constexpr double largest_drawn = 1e300;

void each_extent(const Layer& layer, Direction direction, const auto& cover) {
  const bool across = direction == Direction::across;
  if (layer.mark == Mark::counts && !across) return;
  for (const double value : across ? layer.x : layer.y) cover(value);
  if (across == (layer.mark == Mark::forest)) {
    for (const double value : layer.lower) cover(value);
    for (const double value : layer.upper) cover(value);
  }
  if (layer.mark != Mark::bars) return;
  if (!across) return cover(0);
  const double half = bar_spacing(layer) / 2;
  for (const double value : layer.x) {
    cover(value - half);
    cover(value + half);
  }
}

/// 1, 2 or 5 times a power of ten.
double round_step(double rough) {
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double lead = rough / power;
  return power * (lead < 1.5 ? 1 : lead < 3.2 ? 2 : lead < 7.1 ? 5 : 10);
}

std::vector<double> multiples_between(double low, double high, double step) {
  std::vector<double> values;
  const double first = std::ceil(low / step);
  for (int i = 0; (first + i) * step <= high; ++i) values.push_back((first + i) * step + 0.0);
  return values;
}

std::vector<Tick> linear_ticks(double low, double high, double wanted) {
  double step = round_step((high - low) / wanted);
  if (multiples_between(low, high, step).size() < 3) step = round_step(step / 2.2);
  const double size = std::max(std::abs(low), std::abs(high));
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)));
  std::vector<Tick> ticks;
  for (const double value : multiples_between(low, high, step)) {
    ticks.push_back({value, size >= 1e7 || size < 1e-4 ? fmt::format("{:.6g}", value)
                                                       : fmt::format("{:.{}f}", value, decimals)});
  }
  return ticks;
}

std::string log_tick_label(double lead, double decade) {
  if (decade >= -4 && decade <= 5) return fmt::format("{:g}", lead * std::pow(10, decade));
  constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string label = lead == 1 ? "10" : fmt::format("{}×10", lead);
  for (const char digit : std::to_string(std::lround(decade)))
    label += digit == '-' ? "⁻" : raised.at(digit - '0');
  return label;
}

/// `low` and `high` are logarithms to base 10.
std::vector<Tick> log_ticks(double low, double high, double wanted) {
  const double per_decade = wanted / (high - low);
  if (high - low < 0.8) return linear_ticks(std::pow(10, low), std::pow(10, high), wanted);
  const std::vector<double> leads = per_decade >= 2.5   ? std::vector<double>{1, 2, 5}
                                    : per_decade >= 1.7 ? std::vector<double>{1, 3}
                                                        : std::vector<double>{1};
  std::vector<Tick> ticks;
  for (const double decade : multiples_between(low - 1, high, std::ceil(0.8 / per_decade))) {
    for (const double lead : leads) {
      const double value = lead * std::pow(10, decade);
      if (std::log10(value) >= low && std::log10(value) <= high) {
        ticks.push_back({value, log_tick_label(lead, decade)});
      }
    }
  }
  return ticks;
}

std::vector<Tick> calendar_ticks(double low, double high, double wanted) {
  using namespace std::chrono;
  if (std::max(-low, high) > 1e6) return linear_ticks(low, high, wanted);
  const year_month_day earliest(sys_days(days(std::lround(low))));
  std::vector<Tick> ticks;
  const double gap = (high - low) / wanted;
  if (gap < 20) {
    const double step = gap < 5 ? std::ceil(gap) : 7 * std::ceil(gap / 7);
    for (const double day : multiples_between(low, high, step)) {
      ticks.push_back({day, iso_date(day)});
    }
    return ticks;
  }
  const int step = gap < 35    ? 1
                   : gap < 70  ? 2
                   : gap < 110 ? 3
                   : gap < 220 ? 6
                               : 12 * static_cast<int>(std::ceil(gap / 400));
  for (auto first = earliest.year() / January / 1;; first += months(step)) {
    const auto day = static_cast<double>(sys_days(first).time_since_epoch().count());
    if (day > high) return ticks;
    if (day >= low) ticks.push_back({day, iso_date(day).substr(0, step < 12 ? 7 : 4)});
  }
}

}  // namespace

double bar_spacing(const Layer& layer) {
  double least = HUGE_VAL;
  for (std::size_t i = 1; i < layer.x.size(); ++i) {
    const double gap = std::abs(layer.x[i] - layer.x[i - 1]);
    if (gap > 0) least = std::min(least, gap);
  }
  return std::isfinite(least) ? least : 1;
}

AxisMap::AxisMap(const Panel& panel, Direction direction)
    : axis_(direction == Direction::across ? &panel.x : &panel.y),
      reversed_(direction == Direction::up && axis_->scale != AxisScale::category) {
  if (axis_->scale == AxisScale::category) {
    low_ = -0.5;
    high_ = std::max(1.0, static_cast<double>(axis_->categories.size())) - 0.5;
    return;
  }
  const auto usable = [this](double value) { return std::abs(transformed(value)) < largest_drawn; };
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const Layer& layer : panel.layers) {
    each_extent(layer, direction, [&](double value) {
      if (!usable(value)) return;
      low = std::min(low, value);
      high = std::max(high, value);
    });
  }
  if (axis_->min && usable(*axis_->min)) high = std::max(high, low = *axis_->min);
  if (axis_->max && usable(*axis_->max)) low = std::min(low, high = *axis_->max);
  if (low > high) return;
  low_ = transformed(low);
  high_ = transformed(high);
  const bool flat = high_ - low_ <= 1e-9 * std::abs(high_) + 1 / largest_drawn;
  const bool proportional = axis_->scale == AxisScale::linear && std::abs(high_) > 1e-100;
  const double margin = !flat          ? axis_margin * (high_ - low_)
                        : proportional ? std::abs(high_) / 2
                                       : 1;
  low_ -= margin;
  high_ += margin;
}

double AxisMap::transformed(double value) const {
  if (axis_->scale != AxisScale::log) return value;
  return value <= 0 ? -HUGE_VAL : std::log10(value);
}

double AxisMap::position(double value, double length) const {
  const bool at_floor = axis_->scale == AxisScale::log && value <= 0;
  const double share = at_floor
                           ? axis_margin / 3
                           : std::clamp((transformed(value) - low_) / (high_ - low_), -20.0, 20.0);
  return length * (reversed_ ? 1 - share : share);
}

std::vector<Tick> AxisMap::ticks(double wanted) const {
  wanted = std::max(wanted, 3.0);
  if (axis_->scale == AxisScale::linear) return linear_ticks(low_, high_, wanted);
  if (axis_->scale == AxisScale::log) return log_ticks(low_, high_, wanted);
  if (axis_->scale == AxisScale::calendar) return calendar_ticks(low_, high_, wanted);
  std::vector<Tick> ticks;
  const auto stride = static_cast<std::size_t>(std::ceil((high_ - low_) / wanted));
  for (std::size_t i = 0; i < axis_->categories.size(); i += stride) {
    ticks.push_back({static_cast<double>(i), axis_->categories[i]});
  }
  return ticks;
}

}  // namespace nadir
