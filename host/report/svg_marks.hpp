// Draws a panel's layers inside its plotting area.
#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "host/report/axis_map.hpp"

namespace nadir {

/// A tenth of a pixel is as fine as a figure needs, and keeps files small.
inline double to_tenths(double pixels) { return std::round(pixels * 10) / 10 + 0.0; }

/// The colour of each layer of one figure.
class Palette {
 public:
  explicit Palette(const Figure& figure);
  std::string_view colour(const Layer& layer) const;
  /// Colours repeat after seven labels, so later ones are dashed.
  Stroke stroke(const Layer& layer) const;

 private:
  std::size_t turn(const Layer& layer) const;

  std::vector<std::string_view> labels_;
};

/// A plotting area, in pixels.
struct PlotArea {
  AxisMap x;
  AxisMap y;
  double width = 0;
  double height = 0;
};

/// The origin is the area's top left corner.
void draw_layers(std::string& svg, const Panel& panel, const PlotArea& area,
                 const Palette& palette);

/// The colours of a heat map: white to blue, or vermilion through white to blue if signed.
class HeatScale {
 public:
  explicit HeatScale(const Layer& layer);
  double low() const { return low_; }
  double high() const { return high_; }
  std::string colour(double value) const;

 private:
  double low_ = 0;
  double high_ = 0;
};

}  // namespace nadir
