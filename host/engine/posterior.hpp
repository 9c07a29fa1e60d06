// What the batch engine needs of a model that is bound to one fit's data.
#pragma once

#include <cstddef>
#include <memory>

#include "host/diagnostics/draws.hpp"
#include "host/engine/backend.hpp"
#include "host/engine/sampler_settings.hpp"
#include "kernels/math/philox.hpp"

namespace nadir {

/// All the chains of one fit. The engine runs the tasks that a call returns before the next call,
/// together with those of other fits.
class Chains {
 public:
  Chains() = default;
  Chains(const Chains&) = delete;
  Chains& operator=(const Chains&) = delete;
  virtual ~Chains() = default;

  /// Adapts to the last window and returns the next; nothing once the warm-up is over.
  virtual Tasks warm_up() = 0;
  /// From 0 to 1.
  virtual double warm_up_progress() const = 0;
  /// Schedules a further, longer warm-up from where the chains are.
  virtual void retune() = 0;
  /// The iterations for each draw at which keeping and judging draws costs less than making them.
  virtual int thin() const { return 1; }
  /// Whether the back end's precision is enough for the state that warm-up has reached.
  virtual bool precise_enough() const { return true; }

  /// Fills the leading columns of every draw in the window, one every `thin` iterations.
  /// Here and in a Reduction, the window has the address that kernels use.
  virtual Tasks sample(const DrawWindow& window, int thin) = 0;
};

class Posterior {
 public:
  Posterior() = default;
  Posterior(const Posterior&) = delete;
  Posterior& operator=(const Posterior&) = delete;
  virtual ~Posterior() = default;

  /// The sampler that these settings give; throws InputError if the model lacks it.
  virtual Sampler sampler(const SamplerSettings& settings) const = 0;
  /// The columns of a draw, the sampler's statistics among them.
  virtual DrawLayout layout(const SamplerSettings& settings) const = 0;
  /// About the memory that `start` will take.
  virtual std::size_t bytes(const SamplerSettings& settings) const = 0;
  /// Packs the data and disperses the starts. The chains may refer to this posterior.
  virtual std::unique_ptr<Chains> start(const Backend& backend, const SamplerSettings& settings,
                                        RandomKey key) const = 0;
};

/// Computes further columns from each window of draws, on the back end that made them.
class Reduction {
 public:
  Reduction() = default;
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  virtual ~Reduction() = default;

  /// They follow the posterior's columns.
  virtual std::vector<Variable> variables() const = 0;
  /// `first_draw` counts the draws of each chain made before this window, discarded ones too.
  virtual Tasks tasks(const Backend& backend, const DrawLayout& layout, const DrawWindow& window,
                      std::size_t first_draw, RandomKey key) = 0;
};

}  // namespace nadir
