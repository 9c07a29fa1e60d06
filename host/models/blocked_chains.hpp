// The chains of a cohort, or of a new patient, under the blocked sampler: their starts, and the
// warm-up's windows.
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

class BlockedChains : public Chains {
 public:
  /// `columns` lacks only its slots. `fit` must outlive the chains.
  BlockedChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
                const CurveFit& fit, const CurveColumns& columns);

  Tasks warm_up() override;
  double warm_up_progress() const override;
  void retune() override;
  int thin() const override;
  bool precise_enough() const override;
  Tasks sample(const DrawWindow& window, int thin) override;

  /// Once warm-up is over: the mean population of its last window, and there each member's log
  /// likelihood with their effects integrated out. The chains cannot go on afterwards.
  std::pair<Population, std::vector<double>> marginal_likelihoods(int draws);

  /// NUTS starts from its chains, and uses its patients' metrics.
  const Buffer<BlockedView>& view() const { return view_; }

 private:
  /// A window of warm-up, and what is adapted to it.
  struct Stage {
    int sweeps = 0;
    Phase phase = Phase::adapt;
    Adapt adapt = Adapt::nothing;
    Stranded stranded = Stranded::keep;
    bool searches_modes = false;
    double heat = 0;  ///< for a new patient, the share of the noise's first widening that is left
  };

  bool sparse() const;
  int usual_warmup() const;
  double relative_noise(const SharedVector& shared, double value) const;
  void number_slots();
  void start_chain(int chain);
  void start_new_patients();
  void start_patient(int chain, int patient, Effects theta);
  void start_tuning();
  void plan(std::span<const Stage> proportions, int sweeps);
  Tasks sweep();
  Tasks run_stage(const Stage& stage);
  Tasks adapt(const Stage& stage);
  Tasks search_modes();
  void set_directions(const Information& information);
  void pool_steps();

  Backend backend_;
  const CurveFit& fit_;
  int effects_;
  PackedCohort cohort_;
  int warmup_;
  bool multimodal_;  ///< whether patients' modes are worth a search

  std::vector<Stage> stages_;
  std::size_t stage_ = 0;
  enum class Next { sweeps, adaptation, directions, stage } next_ = Next::sweeps;
  std::uint32_t sweeps_done_ = 0;

  Buffer<int> slots_;
  Buffer<float> saved_offsets_;
  Buffer<BlockedChain> chain_states_;
  RealBuffer states_;
  RealBuffer regressions_;
  RealBuffer tuning_;
  RealBuffer modes_;
  RealBuffer warmup_draws_;
  Buffer<Information> information_;
  Buffer<BlockedView> view_;
  Buffer<AdaptationView> adaptation_;
};

}  // namespace nadir
