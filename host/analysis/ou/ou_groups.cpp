#include "host/analysis/ou/ou_groups.hpp"

#include <algorithm>
#include <numbers>

#include "host/core/statistics.hpp"
#include "host/diagnostics/pooled_draws.hpp"

namespace nadir {
namespace {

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
