#include "host/analysis/monitoring/adherence.hpp"

#include <algorithm>
#include <utility>

#include "host/core/statistics.hpp"

namespace nadir::monitoring {

Supply::Supply(std::vector<Dispensing> dispensings) : dispensings_(std::move(dispensings)) {
  const auto order = [](const Dispensing& one) { return std::pair(one.time, one.days_supplied); };
  std::ranges::sort(dispensings_, {}, order);
  for (std::size_t index = 0; index < dispensings_.size(); ++index) {
    const double left_over =
        index == 0 ? 0
                   : in_hand_.back() - (dispensings_[index].time - dispensings_[index - 1].time);
    in_hand_.push_back(std::max(left_over, 0.0) + dispensings_[index].days_supplied);
  }
}

double Supply::cma9(double from, double to, double follow_up_end) const {
  to = std::min(to, follow_up_end);
  const auto later = std::ranges::lower_bound(dispensings_, to, {}, &Dispensing::time);
  double end = later == dispensings_.end() ? follow_up_end : std::min(later->time, follow_up_end);
  double days = 0;
  double covered = 0;
  for (auto index = static_cast<std::size_t>(later - dispensings_.begin()); index > 0 && end > from;
       --index) {
    const double start = dispensings_[index - 1].time;
    const double overlap = std::min(end, to) - std::max(start, from);
    if (overlap > 0) {
      days += overlap;
      covered += overlap * std::min(1.0, in_hand_[index - 1] / (end - start));
    }
    end = start;
  }
  return days > 0 ? covered / days : undefined;
}

}  // namespace nadir::monitoring
