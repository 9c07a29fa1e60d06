// Each patient's likelihood with their effects integrated out, by importance sampling.
#pragma once

#include "kernels/math/student.hpp"
#include "kernels/samplers/blocked/chain.hpp"

namespace nadir {

/// At the first chain's shared parameters, for one slice of the patients. Three proposals in four
/// come from a t distribution in the patient's frame; the rest come from the population, which
/// bounds the weights.
template <class Model>
struct MarginalLikelihoods {
  using View = MarginalView;
  static constexpr int effects = Model::effects;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int slice) {
    using V = typename Team::Lane;
    const BlockedView& fit = *view.fit;
    const Chain<Model, Team> chain{team, fit, 0, fit.chain_states[0]};
    chain.each_patient_of(slice, [&](int first, const auto& density) {
      const Frame<effects, V> frame = chain.frame(first);
      V largest(std::numeric_limits<typename Team::Real>::lowest());
      V sum(0);
      for (int draw = 0; draw < view.draws; ++draw) {
        const V weight =
            log_weight(density, frame, {fit.key, 0, static_cast<std::uint32_t>(draw)}, first);
        const V next = lane::select(weight > largest, weight, largest);
        sum = sum * lane::exp(largest - next) +
              lane::where(lane::finite(weight), lane::exp(weight - next));
        largest = next;
      }
      const Fields<Team> details(fit.cohort.details, PatientField::count, first);
      Fields<Team>(view.log_likelihoods, 1, first)
          .set(0, largest + lane::log(sum / V(static_cast<typename Team::Real>(view.draws))) +
                      details[PatientField::log_constant]);
    });
  }

 private:
  template <class Density, class V>
  NADIR_OUTLINE static V log_weight(const Density& density, const Frame<effects, V>& frame,
                                    const RandomStream& random, int first) {
    auto normals = random.normal_vector<V, effects>(BlockedMove::marginal, first);
    typename Frame<effects, V>::Bends bends;
    Vector<V, effects> theta;
    if (random.iteration % 4 == 0) {
      for (int k = 0; k < effects; ++k)
        theta[k] = density.mean()[k] + density.population().omega[k] * normals[k];
      bends = frame.shear.bends_at(theta);
    } else {
      const auto uniforms = random.uniforms<V>(BlockedMove::marginal + 1, first);
      const V spread = lane::student_spread(uniforms[0], uniforms[1]);
      for (V& normal : normals) normal *= spread;
      theta = frame.theta(normals, bends);
    }
    // The density of the t over the population's.
    const auto w = frame.whitened(theta, bends);
    const auto z = density.standardised(theta);
    constexpr double peak = [] {  // Gamma(2 + effects / 2) / 2^(effects / 2)
      double product =
          effects % 2 == 0 ? 1 : 0.75 / (std::numbers::inv_sqrtpi * std::numbers::sqrt2);
      for (int n = effects; n > 1; n -= 2) product *= (n + 2) / 4.0;
      return product;
    }();
    V volume = V(peak) / frame.factor.volume();
    for (const V& omega : density.population().omega) volume *= omega;
    const V log_ratio =
        lane::log(volume * lane::student_kernel<effects>(dot(w, w))) + V(0.5) * dot(z, z);
    const V excess = lane::max(log_ratio, V(0));
    return density.fit(theta).log_density - excess -
           lane::log(V(0.25) * lane::exp(-excess) + V(0.75) * lane::exp(log_ratio - excess));
  }
};

}  // namespace nadir
