// The chains of any model under NUTS: the windows of the warm-up, and the metric between them.
#pragma once

#include <cstddef>
#include <vector>

#include "host/engine/posterior.hpp"
#include "kernels/samplers/nuts_view.hpp"

namespace nadir {

enum class Starts {
  dispersed,  ///< anywhere: each chain first finds its way in, under a metric of its own
  typical,    ///< from the posterior, roughly, and the scales are about right
};

/// A density as NUTS sees it: a flat vector of coordinates.
struct NutsTarget {
  /// &Backend::tasks<Kernel>, for the model's Kernel derived from Nuts.
  Tasks (Backend::*tasks)(const void*, int) const = nullptr;
  /// The Density's View, from Buffer::input. It must outlive the chains, and may change between
  /// windows.
  const void* density = nullptr;
  /// A guess at each coordinate's posterior SD; 0 marks one that never moves from its start.
  std::vector<double> scale;
  std::vector<double> starts;  ///< [chain][coordinate]
  Starts kind = Starts::dispersed;
  std::size_t scratch = 0;          ///< numbers of each chain, for the density's own use
  std::size_t first_statistic = 0;  ///< the column at which nuts_statistics() start in a draw
  int warmup = 400;                 ///< unless the settings give one
};

/// The sampler's columns, under ArviZ's names.
std::vector<Variable> nuts_statistics();

/// About the memory that NutsChains takes.
std::size_t nuts_bytes(const SamplerSettings& settings, std::size_t coordinates,
                       std::size_t scratch);

class NutsChains : public Chains {
 public:
  NutsChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
             const NutsTarget& target);

  Tasks warm_up() override;
  double warm_up_progress() const override;
  /// Twice the warm-up, with a target acceptance nearer to 1.
  void retune() override;
  Tasks sample(const DrawWindow& window, int thin) override;

  double position(int chain, int coordinate) const;
  double scale(int chain, int coordinate) const;
  double step(int chain) const { return states_[chain].step; }

 private:
  /// What is learnt from a window once it has run.
  enum class Lesson { own_metric, pooled_metric, pooled_step };
  struct Stage {
    int iterations = 0;
    Lesson lesson = Lesson::pooled_step;
  };

  void plan(Starts kind);
  void learn(const Stage& stage);
  void learn_metric(Lesson lesson);
  double estimate_scale(int chain, int coordinate) const;
  double read(int chain, int vector, int coordinate) const;
  void write(int chain, int vector, int coordinate, double value);
  Tasks launch(const NutsWindow& window);

  Backend backend_;
  decltype(NutsTarget::tasks) tasks_;
  int chains_;
  int coordinates_;
  int max_depth_;
  std::size_t first_statistic_;
  double target_acceptance_;
  int warmup_;

  std::vector<Stage> stages_;
  std::size_t launched_ = 0;
  bool lesson_due_ = false;

  RealBuffer workspace_;
  Buffer<NutsChainState> states_;
  Buffer<NutsView> view_;
};

}  // namespace nadir
