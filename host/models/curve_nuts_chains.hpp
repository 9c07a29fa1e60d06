// The chains of a curve fit under joint NUTS.
#pragma once

#include <memory>

#include "host/engine/nuts_chains.hpp"
#include "host/models/blocked_chains.hpp"
#include "host/models/curve_positions.hpp"

namespace nadir {

/// Patients find their modes and metrics far sooner one by one than in a joint trajectory. So the
/// warm-up starts with the blocked sampler's, and NUTS then tunes its own step and scales.
class CurveNutsChains : public Chains {
 public:
  CurveNutsChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
                  const CurveFit& fit, const CurveColumns& columns);

  Tasks warm_up() override;
  double warm_up_progress() const override { return nuts_ ? nuts_->warm_up_progress() : 0; }
  void retune() override { nuts_->retune(); }
  bool precise_enough() const override { return blocked_.precise_enough(); }
  Tasks sample(const DrawWindow& window, int thin) override { return nuts_->sample(window, thin); }

 private:
  void start_nuts();

  Backend backend_;
  SamplerSettings settings_;
  const CurveSpec& curve_;
  BlockedChains blocked_;
  std::unique_ptr<CurvePositions> starts_;
  std::unique_ptr<NutsChains> nuts_;
};

}  // namespace nadir
