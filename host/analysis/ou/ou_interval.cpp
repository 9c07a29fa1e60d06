#include "host/analysis/ou/ou_interval.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "host/core/statistics.hpp"
#include "host/diagnostics/draw_sums.hpp"

namespace nadir {
namespace {

/// The first `count` draws in the order `before`. A sample gives a bound that few others pass, so
/// that only those need sorting.
template <class Order>
std::vector<float> outermost_draws(std::span<const float> draws, std::size_t count, Order before) {
  const std::size_t stride = draws.size() / 1024 + 1;
  std::vector<float> kept;
  for (std::size_t i = 0; i < draws.size(); i += stride) kept.push_back(draws[i]);
  const std::size_t rank = std::min(kept.size() - 1, count / stride + 24);
  std::nth_element(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(rank), kept.end(),
                   before);
  const float bound = kept[rank];
  kept.clear();
  for (const float draw : draws) {
    if (!before(bound, draw)) kept.push_back(draw);
  }
  if (kept.size() < count) kept.assign(draws.begin(), draws.end());
  std::sort(kept.begin(), kept.end(), before);
  kept.resize(count);
  return kept;
}

}  // namespace

PosteriorMean mean_and_hdi(std::span<const float> draws, double mass) {
  const auto count = static_cast<double>(draws.size());
  const auto [shift, first, second] = sum_draws(draws);
  if (!std::isfinite(first)) return {undefined, undefined, undefined, undefined};

  const std::size_t choices = draws.size() - static_cast<std::size_t>(mass * count);
  const std::vector<float> low = outermost_draws(draws, choices, std::less<>());
  const std::vector<float> high = outermost_draws(draws, choices, std::greater<>());
  const auto upper = [&](std::size_t i) { return high[choices - 1 - i]; };
  std::size_t best = 0;
  for (std::size_t i = 1; i < choices; ++i) {
    if (upper(i) - low[i] < upper(best) - low[best]) best = i;
  }
  return {shift + first / count, std::sqrt((second - first * first / count) / (count - 1)),
          low[best], upper(best)};
}

}  // namespace nadir
