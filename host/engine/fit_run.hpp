// One fit on its way through warm-up, draws, diagnostics and, if need be, more of each.
#pragma once

#include "host/engine/batch.hpp"

namespace nadir {

class FitRun {
 public:
  FitRun(Fit fit, const SamplerSettings& settings, Target target);

  /// Takes in what the last tasks made, and returns the next; nothing once the fit is over.
  Tasks advance();

  /// About the memory that it needs while it runs.
  std::size_t bytes() const;
  /// From 0 to 1, as far as can be foreseen.
  double progress() const;
  FitResult take_result() { return std::move(result_); }

 private:
  enum class Step { start, warm_up, sample, reduce, keep, done };

  Tasks take_step();
  void start_drawing();
  Tasks sample();
  void keep();
  void judge();
  void retune();
  std::size_t window_draws() const;

  Fit fit_;
  const SamplerSettings& settings_;
  RandomKey key_;
  DrawLayout layout_;
  std::size_t first_goal_;
  FitResult result_;

  Step step_ = Step::start;
  std::unique_ptr<Chains> chains_;
  Buffer<float> buffer_;
  DrawWindow window_;
  int thin_factor_ = 1;
  double gradients_ = 0;
  std::size_t goal_ = 0;        ///< draws of each chain at the next check
  std::size_t draws_made_ = 0;  ///< of each chain, discarded ones too
};

}  // namespace nadir
