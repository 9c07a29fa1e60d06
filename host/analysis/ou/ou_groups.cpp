#include "host/analysis/ou/ou_groups.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/diagnostics/draws.hpp"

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

using ComparedDraws = std::array<std::vector<float>, ou_quantity::compared>;

ComparedDraws read_compared_draws(const DrawStore& store, std::size_t group) {
  ComparedDraws draws{pooled_draws(store, store.layout().column("theta") + group),
                      pooled_draws(store, store.layout().column("sigma") + group)};
  auto& [theta, sigma, drift_to_noise] = draws;
  drift_to_noise.resize(theta.size());
  std::transform(theta.begin(), theta.end(), sigma.begin(), drift_to_noise.begin(),
                 [](float rate, float scale) { return scale * scale / rate; });
  return draws;
}

void summarise_ou_group(OuGroup& group, const ComparedDraws& draws, double mass) {
  for (std::size_t k = 0; k < draws.size(); ++k) group.quantities[k] = mean_and_hdi(draws[k], mass);
  const PosteriorMean twice = group.quantities[ou_quantity::drift_to_noise];
  group.quantities[ou_quantity::stationary_variance] = {twice.mean / 2, twice.sd / 2,
                                                        twice.lower / 2, twice.upper / 2};
  std::vector<float> half_life = draws[ou_quantity::theta];
  for (float& value : half_life) value = std::numbers::ln2_v<float> / value;
  group.quantities[ou_quantity::half_life] = mean_and_hdi(half_life, mass);
}

/// On the parameter's own scale, a posterior that merely moves up the softplus would seem to widen.
double ou_contraction(const OuPrior& prior, const std::vector<float>& draws, double unit) {
  constexpr std::size_t enough_draws = 4096;
  std::vector<double> coordinates;
  for (std::size_t i = 0; i < draws.size(); i += draws.size() / enough_draws + 1) {
    coordinates.push_back(prior.coordinate(draws[i] / unit));
  }
  return 1 - variance(coordinates) / (prior.sd * prior.sd);
}

/// P(left > right) and P(right > left).
std::array<double, 2> shares_exceeding(const std::vector<float>& left,
                                       const std::vector<float>& right) {
  unsigned above = 0;
  unsigned below = 0;
#pragma omp simd reduction(+ : above, below)
  for (std::size_t i = 0; i < left.size(); ++i) {
    above += left[i] > right[i] ? 1 : 0;
    below += left[i] < right[i] ? 1 : 0;
  }
  const auto count = static_cast<double>(left.size());
  return {above / count, below / count};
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

std::vector<OuGroup> compare_ou_groups(const DrawStore& store, const OuModel& model,
                                       const OuCohort& cohort, double mass) {
  std::vector<OuGroup> groups(cohort.groups.size());
  for (const OuSeries& series : cohort.series) {
    ++groups[series.group].patients;
    groups[series.group].transitions += series.transitions();
  }

  std::vector<ComparedDraws> draws;
  for (std::size_t g = 0; g < groups.size(); ++g) {
    OuGroup& group = groups[g];
    summarise_ou_group(group, draws.emplace_back(read_compared_draws(store, g)), mass);
    group.contraction = {ou_contraction(model.theta, draws[g][ou_quantity::theta], 1),
                         ou_contraction(model.sigma, draws[g][ou_quantity::sigma], model.unit)};
    for (std::size_t k = 0; k < ou_quantity::compared; ++k) {
      group.exceeds[k].assign(groups.size(), undefined);
      for (std::size_t other = 0; other < g; ++other) {
        const auto [above, below] = shares_exceeding(draws[g][k], draws[other][k]);
        group.exceeds[k][other] = above;
        groups[other].exceeds[k][g] = below;
      }
    }
  }
  return groups;
}

}  // namespace nadir
