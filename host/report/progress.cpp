#include "host/report/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "host/options/settings.hpp"

namespace nadir {
namespace {

constexpr std::chrono::milliseconds redraw_gap{100};
constexpr int bar_cells = 30;

std::string time_left_text(double seconds) {
  if (seconds < 90) return fmt::format(", {:.0f} s left", std::ceil(seconds));
  if (seconds < 90 * 60) return fmt::format(", {:.0f} min left", seconds / 60);
  return fmt::format(", {:.1f} h left", seconds / 3600);
}

}  // namespace

Progress::Progress(const Settings& settings, std::string label, double start)
    : label_(std::move(label)),
      start_(start),
      shown_(!settings.flag("run.quiet") && isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (drawn_ != began_) std::fputs("\r\x1b[K", stderr);
}

void Progress::update(double share) {
  if (!shown_ || std::isnan(share)) return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const auto now = std::chrono::steady_clock::now();
  if (!lock || now - drawn_ < redraw_gap) return;
  drawn_ = now;

  share = std::clamp(share, 0.0, 1.0);
  const double spent = std::chrono::duration<double>(now - began_).count();
  const std::string line =
      fmt::format("\r{} [{:<{}}] {:.0f}%{}\x1b[K", label_,
                  std::string(static_cast<std::size_t>(share * bar_cells), '#'), bar_cells,
                  std::floor(100 * share),
                  share > start_ ? time_left_text(spent * (1 - share) / (share - start_)) : "");
  std::fputs(line.c_str(), stderr);
}

void Progress::count_one_of(std::size_t total) {
  update(start_ + (1 - start_) * static_cast<double>(++items_) / static_cast<double>(total));
}

}  // namespace nadir
