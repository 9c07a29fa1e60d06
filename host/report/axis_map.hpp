// From an axis's values to positions along it, and its ticks.
#pragma once

#include <string>
#include <vector>

#include "host/report/figure.hpp"

namespace nadir {

enum class Direction { across, up };

struct Tick {
  double value = 0;
  std::string label;
};

class AxisMap {
 public:
  /// Covers what the panel's layers draw in that direction, with a small margin.
  AxisMap(const Panel& panel, Direction direction);

  /// The distance from the left or the top of an axis that is `length` long. NaN stays NaN, and
  /// infinity lies well outside.
  double position(double value, double length) const;
  /// Round values, about `wanted` of them; for categories, at most that many.
  std::vector<Tick> ticks(double wanted) const;

 private:
  double transformed(double value) const;

  const Axis* axis_;
  bool reversed_;
  double low_ = 0;  // both on the transformed scale
  double high_ = 1;
};

/// The least distance between a layer's neighbouring x, which is the width of its bars.
double bar_spacing(const Layer& layer);

}  // namespace nadir
