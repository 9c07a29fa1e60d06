// What `--device auto` does.
#include "host/models/choose_target.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/batch.hpp"
#include "host/models/blocked_chains.hpp"
#include "host/models/curve_positions.hpp"

namespace nadir {
namespace {

/// A GPU runs a chain on one of its hundred or so multiprocessors, no faster than a CPU core does,
/// and takes a good part of a second to start.
constexpr std::size_t fewest_chains_for_gpu = 256;

/// The joint density of a fixed small cohort, and its gradient in the shared parameters.
std::vector<double> trial_gradient(Target target, SamplerSettings settings) {
  const Patient patient{"trial", {{0, 3}, {30, 1}, {60, 0.1, true}, {300, 0.8}}};
  CurveFit fit{{.curve = built_in_curves().front(),
                .population = {.alpha = {{{.centre = -4}, {.centre = -5}, {.centre = -4}}}}}};
  for (std::uint32_t copy = 0; copy < 200; ++copy)
    fit.members.push_back({.patient = &patient, .copy = copy});

  const Backend backend{target, Precision::float32};
  settings.chains = 1;
  const BlockedChains chains(backend, settings, {}, fit, {});
  const CurvePositions point(backend, fit.model.curve, chains.view());
  run_tasks(target, point.take_from_chains());
  run_tasks(target, point.evaluate());

  std::vector<double> values{point.log_density(0)};
  const CurveCoordinates at{fit.model.curve.size(), 0, chains.view()->padded_patients, 0};
  for (int d = 0; d < fit.model.index().size(); ++d)
    values.push_back(point.gradient(0, at.shared() + d));
  return values;
}

}  // namespace

bool agrees_with_cpu(Target target, const SamplerSettings& settings) {
  const auto expected = trial_gradient(Device().cpu_target, settings);
  const auto found = trial_gradient(target, settings);
  return std::equal(found.begin(), found.end(), expected.begin(), [](double gpu, double cpu) {
    return std::abs(gpu - cpu) <= 1e-3 * (1 + std::abs(cpu));
  });
}

Target choose_target(const Device& device, const SamplerSettings& settings, std::size_t fits) {
  const bool worthwhile =
      device.choice == DeviceChoice::automatic && fits * settings.chains >= fewest_chains_for_gpu;
  if (device.choice != DeviceChoice::cuda && !(worthwhile && cuda_usable()))
    return device.cpu_target;
  if (!agrees_with_cpu(Target::cuda, settings)) {
    throw std::runtime_error(
        "the GPU's gradient differs from the CPU's, so it cannot be trusted; use --device cpu.");
  }
  return Target::cuda;
}

}  // namespace nadir
