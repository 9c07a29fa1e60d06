// What a figure shows, as plain data. svg.cpp draws it.
//
//     Figure{.name = "auc", .title = "Discrimination", .caption = "Bands: 95% intervals.",
//            .panels = {{.x = {"Landmark (cycles)"}, .y = {.label = "AUC", .max = 1},
//                        .layers = {{Mark::line, "linear", landmarks, means, lowers, uppers},
//                                   horizontal_rule(0.5)}}}};
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "host/core/result_table.hpp"

namespace nadir {

enum class AxisScale {
  linear,
  log,       ///< values at or under zero are drawn at the axis's low end
  calendar,  ///< values are days since 1970-01-01
  category,  ///< values are positions in `categories`; the first is leftmost or topmost
};

struct Axis {
  std::string label;  ///< with its unit: "Time (days)"
  AxisScale scale = AxisScale::linear;
  std::optional<double> min;  ///< from the data unless given; what lies beyond is cut off
  std::optional<double> max;
  std::vector<std::string> categories;
};

enum class Mark {
  line,        ///< through (x, y), over a band from lower to upper; either may be empty
  step,        ///< the same, each value holding until the next x
  points,      ///< at (x, y), with optional vertical intervals from lower to upper
  censored,    ///< open triangles at (x, y): the true value is at most y
  crosses,     ///< at (x, y), as on a survival curve
  forest,      ///< at (x, y), with horizontal intervals from lower to upper
  bars,        ///< from zero to y, with optional intervals; layers stand side by side
  heat,        ///< cells at (x, y) of two category axes, coloured by value
  counts,      ///< a row of the numbers y, printed under the axis at x, as in a risk table
  vertical,    ///< a reference line at each x
  horizontal,  ///< a reference line at each y
};

/// Okabe and Ito's palette, which colour-blind readers can tell apart. `by_label` gives each label
/// of a figure the next colour, and is grey for a reference line without one.
enum class Colour { by_label, blue, vermilion, green, purple, orange, sky, black, grey };
enum class Stroke { solid, dashed, dotted, thin };

/// The vectors that the mark uses have one length. NaN skips a point and breaks a line.
struct Layer {
  Mark mark = Mark::line;
  std::string label;  ///< in the legend, unless empty
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> value;
  Colour colour = Colour::by_label;
  Stroke stroke = Stroke::solid;

  void add(double across, double up) {
    x.push_back(across);
    y.push_back(up);
  }
  void add(double across, double up, double low, double high) {
    add(across, up);
    lower.push_back(low);
    upper.push_back(high);
  }
};

struct Panel {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Layer> layers;  ///< the first is drawn underneath
};

/// Panels in a grid, under one legend. Heights suit the panels' width and their categories.
struct Figure {
  std::string name;  ///< of its files, figures/NAME.svg and figures/NAME.csv
  std::string title;
  std::string caption;
  std::vector<Panel> panels;
  int columns = 0;  ///< 0 chooses by the number of panels
};

/// The enumerators' names in report.json, in order.
constexpr auto names_of(AxisScale /*type*/) {
  return std::array{"linear", "log", "calendar", "category"};
}
constexpr auto names_of(Mark /*type*/) {
  return std::array{"line", "step", "points", "censored", "crosses",   "forest",
                    "bars", "heat", "counts", "vertical", "horizontal"};
}
constexpr auto names_of(Colour /*type*/) {
  return std::array{"by_label", "blue", "vermilion", "green", "purple",
                    "orange",   "sky",  "black",     "grey"};
}
constexpr auto names_of(Stroke /*type*/) { return std::array{"solid", "dashed", "dotted", "thin"}; }

inline Axis category_axis(std::string label, std::vector<std::string> categories) {
  return {
      .label = std::move(label), .scale = AxisScale::category, .categories = std::move(categories)};
}

inline Layer horizontal_rule(double y, std::string label = {}) {
  return {.mark = Mark::horizontal, .label = std::move(label), .y = {y}, .stroke = Stroke::dashed};
}

inline Layer vertical_rule(double x, std::string label = {}) {
  return {.mark = Mark::vertical, .label = std::move(label), .x = {x}, .stroke = Stroke::dashed};
}

/// The dashed line y = x.
inline Layer diagonal(double from, double to) {
  return {.x = {from, to}, .y = {from, to}, .colour = Colour::grey, .stroke = Stroke::dashed};
}

/// "Tumour size (cm)", or the name alone if there is no unit.
inline std::string with_unit(const std::string& name, const std::string& unit) {
  return unit.empty() ? name : name + " (" + unit + ")";
}

/// An <svg> element without ids or style sheets, so it can be a file or lie in a page beside
/// others.
std::string draw_svg(const Figure& figure);

}  // namespace nadir
