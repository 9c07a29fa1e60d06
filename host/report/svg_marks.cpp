#include "host/report/svg_marks.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_set>
#include <utility>

#include "host/report/markup.hpp"

namespace nadir {
namespace {

/// In the order of Colour.
constexpr std::array<std::string_view, 9> colour_codes{
    "", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#808080"};
constexpr std::size_t label_colours = 7;

double element_or_nan(const std::vector<double>& values, std::size_t index) {
  return index < values.size() ? values[index] : NAN;
}

struct Pixel {
  double x;
  double y;

  bool defined() const { return !std::isnan(x) && !std::isnan(y); }
};
using Pixels = std::vector<Pixel>;

void add_vertex(std::string& path, char command, Pixel pixel) {
  for (const double coordinate : {pixel.x, pixel.y}) {
    // Whole tenths print several times faster than a double does.
    const long tenths = std::lrint(10 * coordinate);
    std::array<char, 24> text{std::exchange(command, ' '), '-'};
    char* end = std::to_chars(&text.at(tenths < 0 ? 2 : 1), &text[20], std::abs(tenths) / 10).ptr;
    if (tenths % 10 != 0) {
      *end++ = '.';
      *end++ = static_cast<char>('0' + std::abs(tenths) % 10);
    }
    path.append(text.data(), static_cast<std::size_t>(end - text.data()));
  }
}

void add_polyline(std::string& path, const Pixels& pixels) {
  constexpr double unseen = 0.25;  // a step this short is saved up until it can be seen
  Pixel last{NAN, NAN};
  for (const Pixel& pixel : pixels) {
    if (std::abs(pixel.x - last.x) < unseen && std::abs(pixel.y - last.y) < unseen) continue;
    if (pixel.defined()) add_vertex(path, last.defined() ? 'L' : 'M', pixel);
    last = pixel;
  }
}

/// Layers of one mark share a category, or a bar's place, side by side.
struct Dodge {
  double index = 0;
  double count = 1;

  double offset() const { return (index + 0.5) / count - 0.5; }
};

Dodge dodge_among(const Panel& panel, const Layer& layer) {
  std::vector<std::string_view> labels;
  for (const Layer& other : panel.layers) {
    if (other.mark == layer.mark && std::ranges::count(labels, other.label) == 0) {
      labels.emplace_back(other.label);
    }
  }
  return {static_cast<double>(std::ranges::find(labels, layer.label) - labels.begin()),
          static_cast<double>(labels.size())};
}

class LayerPainter {
 public:
  LayerPainter(std::string& svg, const Panel& panel, const Layer& layer, const PlotArea& area,
               const Palette& palette)
      : svg_(svg),
        layer_(layer),
        area_(area),
        colour_(palette.colour(layer)),
        stroke_(palette.stroke(layer)) {
    const bool across = panel.x.scale == AxisScale::category;
    if (layer.mark == Mark::bars) {
      const Dodge dodge = dodge_among(panel, layer);
      const double room = across ? 0.8 : 0.92 * bar_spacing(layer);
      bar_width_ = room / dodge.count;
      shift_.x = room * dodge.offset();
    } else if (layer.mark == Mark::points && across) {
      shift_.x = 0.6 * dodge_among(panel, layer).offset();
    } else if (layer.mark == Mark::forest && panel.y.scale == AxisScale::category) {
      shift_.y = 0.7 * dodge_among(panel, layer).offset();
    }
  }

  void paint() {
    switch (layer_.mark) {
      case Mark::line:
      case Mark::step:
        band();
        return line();
      case Mark::points:
      case Mark::forest:
        intervals(colour_);
        return dots();
      case Mark::censored:
        return stroked(symbols("m-3.5-2.5h7l-3.5 6z"), colour_, 1.1);
      case Mark::crosses:
        return stroked(symbols("m-3 0h6m-3-3v6"), colour_, 1);
      case Mark::bars:
        bars();
        return intervals("#222222");
      case Mark::heat:
        return heat();
      case Mark::vertical:
      case Mark::horizontal:
        return rules();
      case Mark::counts:
        return;
    }
  }

 private:
  Pixel at(double x, double y) const {
    return {area_.x.position(x + shift_.x, area_.width),
            area_.y.position(y + shift_.y, area_.height)};
  }

  /// The corners of a line, or of a staircase, through the points first..last-1.
  Pixels outline(const std::vector<double>& values, std::size_t first, std::size_t last) const {
    Pixels pixels;
    for (std::size_t i = first; i < last; ++i) {
      pixels.push_back(at(layer_.x[i], element_or_nan(values, i)));
      if (layer_.mark == Mark::step && i + 1 < layer_.x.size()) {
        pixels.push_back(at(layer_.x[i + 1], element_or_nan(values, i)));
      }
    }
    return pixels;
  }

  void stroked(const std::string& path, std::string_view colour, double width,
               std::string_view more = "") {
    if (path.empty()) return;
    append_to(svg_, R"(<path fill="none" stroke="{}" stroke-width="{}"{} d="{}"/>)", colour, width,
              more, path);
  }

  void styled(const std::string& path, double width) {
    if (stroke_ == Stroke::thin) return stroked(path, colour_, 0.7, R"( stroke-opacity=".75")");
    stroked(path, colour_, width,
            stroke_ == Stroke::dashed   ? R"( stroke-dasharray="6 4")"
            : stroke_ == Stroke::dotted ? R"( stroke-dasharray="1.5 3")"
                                        : "");
  }

  void line() {
    const Pixels pixels = outline(layer_.y, 0, layer_.x.size());
    std::string path;
    add_polyline(path, pixels);
    styled(path, stroke_ == Stroke::solid ? 1.8 : 1.4);
    // A point without neighbours would otherwise be invisible.
    path.clear();
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      if (pixels[i].defined() && (i == 0 || !pixels[i - 1].defined()) &&
          (i + 1 == pixels.size() || !pixels[i + 1].defined())) {
        add_vertex(path, 'M', pixels[i]);
        path += "h.01";
      }
    }
    stroked(path, colour_, 4, R"( stroke-linecap="round")");
  }

  void band() {
    const auto defined = [this](std::size_t i) {
      return !std::isnan(layer_.x[i]) && !std::isnan(element_or_nan(layer_.lower, i)) &&
             !std::isnan(element_or_nan(layer_.upper, i));
    };
    std::string path;
    for (std::size_t first = 0, last = 0; first < layer_.x.size(); first = ++last) {
      while (last < layer_.x.size() && defined(last)) ++last;
      Pixels edge = outline(layer_.lower, first, last);
      const Pixels upper = outline(layer_.upper, first, last);
      edge.insert(edge.end(), upper.rbegin(), upper.rend());
      add_polyline(path, edge);
    }
    if (!path.empty())
      append_to(svg_, R"(<path fill="{}" fill-opacity=".2" d="{}"/>)", colour_, path);
  }

  /// One symbol a pixel at most, so that a file's size does not grow with a cohort's.
  std::string symbols(std::string_view shape) const {
    std::string path;
    std::unordered_set<long> taken;
    for (std::size_t i = 0; i < layer_.x.size(); ++i) {
      const Pixel pixel = at(layer_.x[i], element_or_nan(layer_.y, i));
      if (pixel.defined() &&
          taken.insert(std::lround(pixel.x) * 1'000'000 + std::lround(pixel.y)).second) {
        add_vertex(path, 'M', pixel);
        path += shape;
      }
    }
    return path;
  }

  void dots() {
    const bool crowded = layer_.x.size() > 400 || stroke_ == Stroke::thin;
    stroked(
        symbols("h.01"), colour_,
        crowded                       ? 3
        : layer_.mark == Mark::forest ? 6.5
                                      : 5,
        crowded ? R"( stroke-linecap="round" stroke-opacity=".55")" : R"( stroke-linecap="round")");
  }

  void intervals(std::string_view colour) {
    std::string path;
    for (std::size_t i = 0; i < std::min(layer_.lower.size(), layer_.upper.size()); ++i) {
      const double x = element_or_nan(layer_.x, i);
      const double y = element_or_nan(layer_.y, i);
      add_polyline(path, layer_.mark == Mark::forest
                             ? Pixels{at(layer_.lower[i], y), at(layer_.upper[i], y)}
                             : Pixels{at(x, layer_.lower[i]), at(x, layer_.upper[i])});
    }
    stroked(path, colour, layer_.lower.size() > 150 || stroke_ == Stroke::thin ? 0.5 : 1.4);
  }

  void rectangle(std::string& path, double left, double right, double bottom, double top) const {
    if (!at(left, top).defined()) return;
    add_polyline(path, {at(left, bottom), at(left, top), at(right, top), at(right, bottom)});
  }

  void bars() {
    std::string path;
    for (std::size_t i = 0; i < layer_.x.size(); ++i) {
      rectangle(path, layer_.x[i] - bar_width_ / 2, layer_.x[i] + bar_width_ / 2, 0,
                element_or_nan(layer_.y, i));
    }
    append_to(svg_, R"(<path fill="{}" fill-opacity=".8" d="{}"/>)", colour_, path);
  }

  void heat() {
    const HeatScale scale(layer_);
    const bool room_for_text = at(1, 1).x - at(0, 0).x > 32 && at(1, 1).y - at(0, 0).y > 13;
    for (std::size_t i = 0; i < layer_.x.size(); ++i) {
      const double x = layer_.x[i];
      const double y = element_or_nan(layer_.y, i);
      const double value = element_or_nan(layer_.value, i);
      if (!std::isfinite(x + y + value)) continue;
      std::string path;
      rectangle(path, x - 0.5, x + 0.5, y - 0.5, y + 0.5);
      append_to(svg_, R"(<path fill="{}" d="{}"/>)", scale.colour(value), path);
      if (!room_for_text) continue;
      append_to(
          svg_, R"(<text x="{}" y="{}" text-anchor="middle" fill="{}">{}</text>)",
          to_tenths(at(x, y).x), to_tenths(at(x, y).y + 4),
          std::abs(value) > 0.7 * scale.high() ? "#fff" : "#222",
          scale.high() > 0.1 && scale.high() < 10 ? fmt::format("{:.2f}", value) : readable(value));
    }
  }

  void rules() {
    std::string path;
    if (layer_.mark == Mark::vertical) {
      for (const double x : layer_.x)
        add_polyline(path, {{at(x, 1).x, 0}, {at(x, 1).x, area_.height}});
    } else {
      for (const double y : layer_.y)
        add_polyline(path, {{0, at(1, y).y}, {area_.width, at(1, y).y}});
    }
    styled(path, 1);
  }

  std::string& svg_;
  const Layer& layer_;
  const PlotArea& area_;
  std::string_view colour_;
  Stroke stroke_;
  Pixel shift_{0, 0};  // in the axes' units
  double bar_width_ = 0;
};

}  // namespace

Palette::Palette(const Figure& figure) {
  for (const Panel& panel : figure.panels) {
    for (const Layer& layer : panel.layers) {
      if (layer.colour == Colour::by_label && !layer.label.empty() &&
          turn(layer) == labels_.size()) {
        labels_.emplace_back(layer.label);
      }
    }
  }
}

std::size_t Palette::turn(const Layer& layer) const {
  return std::ranges::find(labels_, layer.label) - labels_.begin();
}

std::string_view Palette::colour(const Layer& layer) const {
  Colour colour = layer.colour;
  if (colour == Colour::by_label && layer.label.empty()) {
    const bool rule = layer.mark == Mark::vertical || layer.mark == Mark::horizontal;
    colour = rule ? Colour::grey : Colour::blue;
  }
  return colour_codes.at(colour == Colour::by_label ? 1 + turn(layer) % label_colours
                                                    : static_cast<std::size_t>(colour));
}

Stroke Palette::stroke(const Layer& layer) const {
  const bool repeats =
      layer.colour == Colour::by_label && !layer.label.empty() && turn(layer) >= label_colours;
  return repeats && layer.stroke == Stroke::solid ? Stroke::dashed : layer.stroke;
}

HeatScale::HeatScale(const Layer& layer) {
  for (const double value : layer.value) {
    if (!std::isfinite(value)) continue;
    high_ = std::max(high_, std::abs(value));
    low_ = std::min(low_, value);
  }
  // Probabilities and correlations get one scale in every panel.
  if (high_ == 0 || (high_ >= 0.5 && high_ < 1)) high_ = 1;
  if (low_ < 0) low_ = -high_;
}

std::string HeatScale::colour(double value) const {
  const std::array<double, 3> full =
      value < 0 ? std::array{213., 94., 0.} : std::array{0., 114., 178.};
  std::string code = "#";
  for (const double channel : full) {
    append_to(code, "{:02x}", std::lround(std::lerp(250, channel, std::abs(value) / high_)));
  }
  return code;
}

void draw_layers(std::string& svg, const Panel& panel, const PlotArea& area,
                 const Palette& palette) {
  for (const Layer& layer : panel.layers) LayerPainter(svg, panel, layer, area, palette).paint();
}

}  // namespace nadir
