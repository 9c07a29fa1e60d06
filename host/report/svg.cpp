// Lays out a figure: its legend, and its panels with their axes.
#include <algorithm>
#include <set>

#include "host/report/markup.hpp"
#include "host/report/svg_marks.hpp"

namespace nadir {
namespace {

// All in pixels, for 12-pixel type.
constexpr double letter_width = 6.6;
constexpr double text_line = 16;
constexpr double panel_gap = 16;
constexpr double heat_key_width = 60;
constexpr std::size_t longest_tick_label = 34;

double text_width(std::string_view text) {
  return letter_width * static_cast<double>(letter_count(text));
}

/// Cuts out the middle, since long names tend to differ at their ends.
std::string shortened(const std::string& text, std::size_t letters) {
  if (letter_count(text) <= letters) return text;
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (letter_count(text.substr(i, 1)) == 1) starts.push_back(i);
  }
  const std::size_t half = std::max<std::size_t>(letters / 2, 1);
  return text.substr(0, starts[half]) + "…" + text.substr(starts[starts.size() - half]);
}

void put_text(std::string& svg, double x, double y, std::string_view text, std::string_view style) {
  if (text.empty()) return;
  append_to(svg, R"(<text x="{}" y="{}"{}>{}</text>)", to_tenths(x), to_tenths(y), style,
            escaped(text));
}

constexpr std::string_view text_centred = R"( text-anchor="middle")";
constexpr std::string_view text_to_left = R"( text-anchor="end")";

std::string text_turned(int degrees, double x, double y, std::string_view anchor) {
  return fmt::format(R"x({} transform="rotate({} {} {})")x", anchor, degrees, to_tenths(x),
                     to_tenths(y));
}

/// Smaller type for a label that would not fit its room.
std::string text_fitted(std::string_view text, double room) {
  const double size = 12 * room / (0.9 * text_width(text));
  return size < 12 ? fmt::format(R"( font-size="{:.1f}")", std::max(size, 8.0)) : "";
}

std::vector<const Layer*> layers_with(const Panel& panel, Mark mark) {
  std::vector<const Layer*> layers;
  for (const Layer& layer : panel.layers) {
    if (layer.mark == mark) layers.push_back(&layer);
  }
  return layers;
}

/// Reference lines are no values.
bool holds_values(const Layer& layer) {
  const auto any = [](const std::vector<double>& values) {
    return std::ranges::any_of(values, [](double x) { return !std::isnan(x); });
  };
  return any(layer.x) && (any(layer.y) || any(layer.lower));
}

double widest_label(const std::vector<Tick>& ticks) {
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label));
  return widest;
}

std::vector<Tick> short_ticks(const AxisMap& axis, double wanted) {
  std::vector<Tick> ticks = axis.ticks(wanted);
  for (Tick& tick : ticks) tick.label = shortened(tick.label, longest_tick_label);
  return ticks;
}

double plot_height(const Panel& panel, double cell_width) {
  if (panel.y.scale != AxisScale::category)
    return std::clamp(std::round(0.54 * cell_width), 130.0, 320.0);
  const auto rows = static_cast<double>(panel.y.categories.size());
  std::set<std::string_view> sharing_a_row;
  for (const Layer* layer : layers_with(panel, Mark::forest)) sharing_a_row.insert(layer->label);
  const double row = layers_with(panel, Mark::heat).empty()
                         ? 13 + 7 * static_cast<double>(sharing_a_row.size())
                         : 30;
  return std::clamp(std::min(rows * row, std::max(600.0, rows * 14)),
                    std::min(40 * rows + 20, 140.0), 1400.0);
}

/// A panel's plotting area and the room around it. The left margin is set in a second step, since
/// the panels of a column share it.
class PanelFrame {
 public:
  PanelFrame(const Panel& panel, double cell_width)
      : panel_(&panel),
        cell_width_(cell_width),
        area_{
            {panel, Direction::across}, {panel, Direction::up}, 0, plot_height(panel, cell_width)},
        y_ticks_(
            short_ticks(area_.y, area_.height / (panel.y.scale == AxisScale::category ? 13 : 45))),
        counts_(layers_with(panel, Mark::counts)),
        heat_(layers_with(panel, Mark::heat)) {}

  double least_left() const {
    double left = widest_label(y_ticks_) + (panel_->y.label.empty() ? 14 : 32);
    for (const Layer* row : counts_) left = std::max(left, text_width(row->label) + 16);
    return std::round(std::min(left, 0.6 * cell_width_));
  }

  void set_left(double left) {
    left_ = left;
    area_.width = cell_width_ - left - panel_gap - (heat_.empty() ? 0 : heat_key_width);
    const bool categories = panel_->x.scale == AxisScale::category;
    const double apart = categories ? 14 : panel_->x.scale == AxisScale::calendar ? 90 : 65;
    x_ticks_ = short_ticks(area_.x, area_.width / apart);
    slanted_ = categories &&
               (widest_label(x_ticks_) + 2) * static_cast<double>(x_ticks_.size()) > area_.width;
    // The numbers under an axis belong under its ticks.
    if (counts_.empty() || panel_->x.scale != AxisScale::linear) return;
    x_ticks_.clear();
    for (const double x : counts_.front()->x) {
      if (std::isfinite(x)) x_ticks_.push_back({x, fmt::format("{:g}", x)});
    }
  }

  double height() const {
    const auto rows = static_cast<double>(counts_.empty() ? 0 : counts_.size() + 1);
    return top() + label_baseline() + rows * text_line + panel_gap;
  }

  void draw(std::string& svg, double x, double y, const Palette& palette) const {
    append_to(svg, R"x(<g transform="translate({} {})">)x", to_tenths(x + left_),
              to_tenths(y + top()));
    const double room = area_.width + panel_gap;
    const std::string title = shortened(panel_->title, static_cast<std::size_t>(room / 4.6));
    put_text(svg, 0, -8, title, R"( font-weight="bold")" + text_fitted(title, room * 0.9));
    draw_axes(svg);
    // A nested <svg> clips what it holds.
    append_to(svg, R"(<svg width="{}" height="{}" stroke-linejoin="round">)",
              to_tenths(area_.width), area_.height);
    draw_layers(svg, *panel_, area_, palette);
    svg += "</svg>";
    if (std::ranges::none_of(panel_->layers, holds_values)) {
      put_text(svg, area_.width / 2, area_.height / 3, "Not defined for these data",
               R"( text-anchor="middle" font-style="italic")");
    }
    draw_counts(svg, palette);
    if (!heat_.empty()) draw_heat_key(svg, HeatScale(*heat_.front()));
    svg += "</g>\n";
  }

 private:
  double top() const { return panel_->title.empty() ? 8 : 24; }

  double label_baseline() const {
    const double ticks = slanted_ ? 0.71 * widest_label(x_ticks_) + 14 : 18;
    return area_.height + ticks + (panel_->x.label.empty() ? 0 : text_line + 2);
  }

  void draw_axes(std::string& svg) const {
    std::string grid;
    std::string frame = fmt::format("M0 0V{}H{}", area_.height, to_tenths(area_.width));
    const auto y_letters = static_cast<std::size_t>(left_ / letter_width);
    for (const Tick& tick : y_ticks_) {
      const double y = to_tenths(area_.y.position(tick.value, area_.height));
      if (heat_.empty()) append_to(grid, "M0 {}H{}", y, to_tenths(area_.width));
      append_to(frame, "M0 {}h-4", y);
      put_text(svg, -7, y + 4, shortened(tick.label, y_letters), text_to_left);
    }
    for (const Tick& tick : x_ticks_) {
      const double x = to_tenths(area_.x.position(tick.value, area_.width));
      const double y = area_.height + (slanted_ ? 13 : 17);
      append_to(frame, "M{} {}v4", x, area_.height);
      put_text(svg, x, y, tick.label,
               slanted_ ? text_turned(-45, x, y, text_to_left) : text_centred);
    }
    append_to(svg, R"(<path stroke="#ebebeb" d="{}"/><path fill="none" stroke="#555" d="{}"/>)",
              grid, frame);
    put_text(svg, area_.width / 2, label_baseline(), panel_->x.label,
             std::string(text_centred) + text_fitted(panel_->x.label, area_.width + 2 * panel_gap));
    const double x = std::max(15 - left_, -widest_label(y_ticks_) - 17);
    put_text(svg, x, area_.height / 2, panel_->y.label,
             text_turned(-90, x, area_.height / 2, text_centred) +
                 text_fitted(panel_->y.label, area_.height + 2 * panel_gap));
  }

  void draw_counts(std::string& svg, const Palette& palette) const {
    double y = label_baseline() + text_line;
    if (!counts_.empty()) put_text(svg, 4 - left_, y, "Number at risk", R"( font-style="italic")");
    for (const Layer* row : counts_) {
      y += text_line;
      put_text(svg, 4 - left_, y, row->label, fmt::format(R"( fill="{}")", palette.colour(*row)));
      for (std::size_t i = 0; i < std::min(row->x.size(), row->y.size()); ++i) {
        if (std::isnan(row->x[i])) continue;
        put_text(svg, area_.x.position(row->x[i], area_.width), y, readable(row->y[i]),
                 text_centred);
      }
    }
  }

  void draw_heat_key(std::string& svg, const HeatScale& scale) const {
    constexpr int shades = 16;
    constexpr int shade_height = 5;
    const double x = to_tenths(area_.width + 10);
    for (int i = 0; i < shades; ++i) {
      append_to(svg, R"(<rect x="{}" y="{}" width="10" height="{}" fill="{}"/>)", x,
                i * shade_height, shade_height,
                scale.colour(std::lerp(scale.high(), scale.low(), i / (shades - 1.0))));
    }
    put_text(svg, x + 14, 9, readable(scale.high()), "");
    put_text(svg, x + 14, shades * shade_height, readable(scale.low()), "");
  }

  const Panel* panel_;
  double cell_width_;
  PlotArea area_;
  std::vector<Tick> y_ticks_;
  std::vector<Tick> x_ticks_;
  std::vector<const Layer*> counts_;
  std::vector<const Layer*> heat_;
  double left_ = 0;
  bool slanted_ = false;
};

/// A layer in miniature, on axes from 0 to 1.
Layer legend_sample(const Layer& layer) {
  Layer sample{.mark = layer.mark,
               .label = layer.label,
               .x = {0.5},
               .y = {0.5},
               .colour = layer.colour,
               .stroke = layer.stroke};
  if (layer.mark == Mark::bars) sample.y = {1};
  if (layer.mark == Mark::line || layer.mark == Mark::step) {
    sample.x = {0, 1};
    sample.y.assign(layer.y.empty() ? 0 : 2, 0.5);
  }
  if (!layer.lower.empty() && layer.mark != Mark::bars) {
    sample.lower.assign(sample.x.size(), 0);
    sample.upper.assign(sample.x.size(), 1);
  }
  return sample;
}

/// One small panel a label, with a sample of each mark that bears it.
std::vector<Panel> legend_keys(const Figure& figure) {
  std::vector<Panel> keys;
  const Axis unit{.min = 0, .max = 1};
  for (const Panel& panel : figure.panels) {
    for (const Layer& layer : panel.layers) {
      if (layer.label.empty() || layer.mark == Mark::counts || layer.mark == Mark::heat ||
          (layer.x.empty() && layer.y.empty()))
        continue;
      auto key = std::ranges::find(keys, layer.label, &Panel::title);
      if (key == keys.end()) key = keys.insert(key, {layer.label, unit, unit});
      if (layers_with(*key, layer.mark).empty()) key->layers.push_back(legend_sample(layer));
    }
  }
  return keys;
}

/// Gives the legend's height.
double draw_legend(std::string& svg, const Figure& figure, const Palette& palette, double width) {
  constexpr double key_width = 24;
  constexpr double indent = 12;
  double x = indent;
  double y = 6;
  const std::vector<Panel> keys = legend_keys(figure);
  for (const Panel& key : keys) {
    const std::string label = shortened(key.title, 80);
    const double taken = key_width + text_width(label) + 22;
    if (x > indent && x + taken > width) {
      x = indent;
      y += text_line + 2;
    }
    append_to(svg, R"(<svg x="{}" y="{}" width="{}" height="12">)", to_tenths(x), y, key_width);
    draw_layers(svg, key, {{key, Direction::across}, {key, Direction::up}, key_width, 12}, palette);
    svg += "</svg>";
    put_text(svg, x + key_width + 5, y + 10, label, "");
    x += taken;
  }
  return keys.empty() ? 0 : y + text_line + 4;
}

std::size_t grid_columns(const Figure& figure) {
  if (figure.columns > 0) return static_cast<std::size_t>(std::min(figure.columns, 6));
  const std::size_t panels = std::max<std::size_t>(figure.panels.size(), 1);
  return panels <= 3 ? panels : panels == 4 ? 2 : panels <= 9 ? 3 : 4;
}

}  // namespace

std::string draw_svg(const Figure& figure) {
  const std::size_t columns = grid_columns(figure);
  const double width = columns == 1 ? 680 : 960;
  const double cell_width = width / static_cast<double>(columns);
  std::vector<PanelFrame> frames;
  std::vector<double> lefts(columns);
  for (const Panel& panel : figure.panels) {
    double& left = lefts[frames.size() % columns];
    left = std::max(left, frames.emplace_back(panel, cell_width).least_left());
  }

  const Palette palette(figure);
  std::string body;
  double row_top = draw_legend(body, figure, palette, width);
  double bottom = row_top;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::size_t column = i % columns;
    if (column == 0) row_top = bottom;
    frames[i].set_left(lefts[column]);
    frames[i].draw(body, cell_width * static_cast<double>(column), row_top, palette);
    bottom = std::max(bottom, std::ceil(row_top + frames[i].height()));
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="Helvetica,Arial,sans-serif" font-size="12" fill="#222" role="img">)"
      R"(<title>{2}</title><rect width="{0}" height="{1}" fill="#fff"/>{3}</svg>)"
      "\n",
      width, bottom, escaped(figure.title), body);
}

}  // namespace nadir
