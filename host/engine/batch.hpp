// The batch engine: many fits times many chains in one call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "host/diagnostics/diagnostics.hpp"
#include "host/engine/context.hpp"
#include "host/engine/posterior.hpp"

namespace nadir {

/// With the seed, this decides all of a fit's random numbers.
struct FitKey {
  std::uint32_t replicate = 0;
  std::uint32_t landmark = 0;
  std::uint32_t model = 0;
};

/// What it costs to judge a fit's draws, beside making them.
enum class Checks { costly, cheap };

struct Fit {
  FitKey key;
  std::shared_ptr<const Posterior> posterior;
  std::shared_ptr<Reduction> reduction;            ///< optional
  std::shared_ptr<DrawStore> store;                ///< in memory unless given
  std::function<Verdict(const DrawStore&)> judge;  ///< by the settings' rule unless given
  /// Draws of all the chains together before convergence is first checked.
  std::size_t first_check = 1000;
  Checks checks = Checks::costly;
};

struct FitResult {
  std::shared_ptr<DrawStore> draws;
  Verdict verdict;
  Backend backend;
  Sampler sampler = Sampler::blocked;
  int thin = 1;
  int retunes = 0;
  std::size_t divergences = 0;  ///< among the draws kept
};

/// Fits are made when there is room for them and dropped when done, so memory does not grow with
/// `count`. `make` and `done` are called from several threads at once, and in no fixed order.
struct Batch {
  std::size_t count = 0;
  std::function<Fit(std::size_t index)> make;
  std::function<void(std::size_t index, FitResult result)> done;
  /// Optional: the share of the batch that is done; from any thread, but one at a time.
  std::function<void(double share)> progress;
};

/// Runs each fit until it converges or meets its cap; either way it reaches `done`.
void run_batch(const Batch& batch, const SamplerSettings& settings, Target target,
               const Context& context = {});

/// A batch of one, whose progress is the task "Sampling".
FitResult run_fit(const Fit& fit, const SamplerSettings& settings,
                  Target target = Device().cpu_target, const Context& context = {});

std::string sampler_name(Sampler sampler);

}  // namespace nadir
