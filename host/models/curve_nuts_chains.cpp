#include "host/models/curve_nuts_chains.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/random.hpp"

namespace nadir {

CurveNutsChains::CurveNutsChains(const Backend& backend, const SamplerSettings& settings,
                                 RandomKey key, const CurveFit& fit, const CurveColumns& columns)
    : backend_(backend),
      settings_(settings),
      curve_(fit.model.curve),
      blocked_(backend, settings, key, fit, columns) {}

Tasks CurveNutsChains::warm_up() {
  if (!starts_) {
    if (Tasks tasks = blocked_.warm_up(); !tasks.empty()) return tasks;
    starts_ = std::make_unique<CurvePositions>(backend_, curve_, blocked_.view());
    return starts_->take_from_chains();
  }
  if (!nuts_) start_nuts();
  return nuts_->warm_up();
}

void CurveNutsChains::start_nuts() {
  const BlockedView& view = blocked_.view()[0];
  NutsTarget target{.tasks = curve_.kernels.nuts,
                    .density = blocked_.view().input(),
                    .scale = starts_->scales(),
                    .kind = Starts::typical,
                    .scratch = starts_->scratch(),
                    .first_statistic = static_cast<std::size_t>(view.columns.statistics),
                    .warmup = 150};
  for (int chain = 0; chain < view.chains; ++chain) {
    for (int i = 0; i < static_cast<int>(target.scale.size()); ++i)
      target.starts.push_back(starts_->position(chain, i));
  }
  // Growth puts steep walls in these posteriors, at which the usual step diverges enough to bias.
  settings_.target_acceptance = 1 - (1 - settings_.target_acceptance) / 2.5;
  // Both samplers count iterations from 0, so they need different keys.
  nuts_ = std::make_unique<NutsChains>(backend_, settings_, derive_key(view.key[0], {view.key[1]}),
                                       target);
}

}  // namespace nadir
