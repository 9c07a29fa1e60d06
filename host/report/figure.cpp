#include "host/report/figure.hpp"

#include <cmath>

namespace nadir {

const std::vector<std::string>& names_of(AxisScale /*type*/) {
  static const std::vector<std::string> names{"linear", "log", "calendar", "category"};
  return names;
}

const std::vector<std::string>& names_of(Mark /*type*/) {
  static const std::vector<std::string> names{"line",    "step",     "points",    "censored",
                                              "crosses", "forest",   "bars",      "heat",
                                              "counts",  "vertical", "horizontal"};
  return names;
}

const std::vector<std::string>& names_of(Colour /*type*/) {
  static const std::vector<std::string> names{"by_label", "blue", "vermilion", "green", "purple",
                                              "orange",   "sky",  "black",     "grey"};
  return names;
}

const std::vector<std::string>& names_of(Stroke /*type*/) {
  static const std::vector<std::string> names{"solid", "dashed", "dotted", "thin"};
  return names;
}

Axis category_axis(std::string label, std::vector<std::string> categories) {
  return {
      .label = std::move(label), .scale = AxisScale::category, .categories = std::move(categories)};
}

Layer horizontal_rule(double y, std::string label) {
  return {.mark = Mark::horizontal, .label = std::move(label), .y = {y}, .stroke = Stroke::dashed};
}

Layer vertical_rule(double x, std::string label) {
  return {.mark = Mark::vertical, .label = std::move(label), .x = {x}, .stroke = Stroke::dashed};
}

Layer diagonal(double from, double to) {
  return {.x = {from, to}, .y = {from, to}, .colour = Colour::grey, .stroke = Stroke::dashed};
}

std::string with_unit(const std::string& name, const std::string& unit) {
  return unit.empty() ? name : name + " (" + unit + ")";
}

}  // namespace nadir
