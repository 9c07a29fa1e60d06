// The chains of a curve fit under the blocked sampler: their starts, and the warm-up's windows.
#pragma once

#include <vector>

#include "host/engine/posterior.hpp"
#include "host/models/packed_cohort.hpp"
#include "kernels/samplers/blocked/state.hpp"

namespace nadir {

/// The sampler's columns, in the order of BlockedStatistic.
std::vector<Variable> blocked_statistics();

/// About the memory that BlockedChains takes.
std::size_t blocked_bytes(const SamplerSettings& settings, const CurveFit& fit);

/// Single precision knows a curve to about a millionth, which must be little beside the noise.
inline constexpr double finest_single_noise = 1e-4;

/// Makes the view's next window fill `window`.
void draw_into(BlockedView& view, const DrawWindow& window, int thin);

class BlockedChains : public Chains {
 public:
  /// `columns` lacks only its slots.
  BlockedChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
                const CurveFit& fit, const CurveColumns& columns);

  Tasks warm_up() override;
  double warm_up_progress() const override;
  void retune() override;
  int thin() const override;
  bool precise_enough() const override;
  Tasks sample(const DrawWindow& window, int thin) override;

  /// NUTS starts from its chains, and uses its patients' metrics.
  const Buffer<BlockedView>& view() const { return view_; }

 private:
  /// A window of warm-up, and what is learnt from it.
  struct Stage {
    int sweeps = 0;
    Phase phase = Phase::adapt;
    Syllabus syllabus = Syllabus::nothing;
    Stranded stranded = Stranded::keep;
  };

  bool sparse() const;
  void number_slots(const CurveFit& fit);
  void start_chain(int chain);
  void start_tuning();
  void plan(std::span<const Stage> proportions, int sweeps);
  Tasks sweep();
  Tasks run_stage(const Stage& stage);
  Tasks learn(const Stage& stage);
  void set_directions(const Information& information);
  void pool_steps();

  Backend backend_;
  CurveKind curve_;
  int effects_;
  PackedCohort cohort_;
  int warmup_;

  std::vector<Stage> stages_;
  std::size_t stage_ = 0;
  enum class Next { sweeps, learning, directions } next_ = Next::sweeps;
  std::uint32_t sweeps_done_ = 0;

  Buffer<int> slots_;
  Buffer<BlockedChain> chain_states_;
  RealBuffer states_;
  RealBuffer regressions_;
  RealBuffer tuning_;
  RealBuffer lessons_;
  Buffer<Information> information_;
  Buffer<BlockedView> view_;
  Buffer<LearningView> learning_;
};

}  // namespace nadir
