// Lays out a figure: its legend, and its panels with their axes.
#pragma once

#include <string>

#include "host/report/figure.hpp"

namespace nadir {

/// An <svg> element without ids or style sheets, so it can be a file or lie in a page beside
/// others.
std::string draw_svg(const Figure& figure);

}  // namespace nadir
