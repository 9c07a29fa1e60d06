// One patient's Ornstein-Uhlenbeck likelihood and its gradient. Over a gap of d years,
//
//   x' ~ Normal(mu + (x - mu) exp(-theta d), sigma^2 (1 - exp(-2 theta d)) / (2 theta)),
//
// and the first value is conditioned on. Each prediction is linear in mu, so the log-likelihood is
// a quadratic in mu, and a normal prior on mu can be integrated out exactly.
#pragma once

#include <array>

#include "kernels/math/normal.hpp"

namespace nadir {

/// Gradients are with respect to theta, sigma^2 and the noise variance, in this order.
template <class V>
struct OuRates {
  V theta;
  V diffusion;  ///< sigma^2
  V noise;      ///< tau^2, and the jitter
};

template <class V>
struct OuDecay {
  V kept;          ///< exp(-theta d)
  V lost;          ///< 1 - kept
  V lost_slope;    ///< in theta
  V spread;        ///< the variance gained, for sigma = 1
  V spread_slope;  ///< in theta

  NADIR_INLINE OuDecay(V theta, V gap) {
    const V x = theta * gap;
    kept = lane::exp2(x * V(-std::numbers::log2e));
    // The subtraction would lose a short gap's digits, so a series takes over. The relative error
    // is under 3e-6 (float) or 2e-13 (double).
    const V series = x * lane::polynomial(x, -1.0 / 24, 1.0 / 6, -0.5, 1.0);
    lost = lane::select(x < V(sizeof(lane::Real<V>) == 4 ? 0.08 : 0.002), series, V(1) - kept);
    lost_slope = gap * kept;
    const V per_theta = V(1) / theta;
    spread = lost * (V(1) - V(0.5) * lost) * per_theta;
    spread_slope = (lost_slope * kept - spread) * per_theta;
  }
};

/// A value's prediction error is offset - pull * mu.
template <class V>
struct OuInnovation {
  V offset;
  V pull;
  V variance;
  std::array<V, 3> offset_slope;
  std::array<V, 3> pull_slope;
  std::array<V, 3> variance_slope;
};

/// `ou`: a value is the state itself, so its noise is carried forward.
template <class V>
struct OuDirectFilter {
  /// How many of the rates move the predicted mean.
  static constexpr int moving_rates = 1;
  static constexpr bool carries_noise = true;

  V level;
  V uncertainty = V(0);

  NADIR_INLINE static OuDirectFilter starting(const OuRates<V>& /*rates*/, V first) {
    return {first};
  }

  NADIR_INLINE OuInnovation<V> observe(const OuRates<V>& rates, const OuDecay<V>& decay, V value) {
    const V previous = level;
    level = value;
    return {value - previous + decay.lost * previous,
            decay.lost,
            rates.diffusion * decay.spread + rates.noise,
            {decay.lost_slope * previous},
            {decay.lost_slope},
            {rates.diffusion * decay.spread_slope, decay.spread, V(1)}};
  }
};

/// `ou-latent`: a Kalman filter. The state is Normal(level + pull * mu, uncertainty), and starts at
/// the first value with that value's noise, as under a flat prior.
template <class V>
struct OuLatentFilter {
  static constexpr int moving_rates = 3;
  static constexpr bool carries_noise = false;

  V level;
  V uncertainty;
  V pull = V(0);
  std::array<V, 3> level_slope{V(0), V(0), V(0)};
  std::array<V, 3> pull_slope{V(0), V(0), V(0)};
  std::array<V, 3> uncertainty_slope{V(0), V(0), V(1)};

  NADIR_INLINE static OuLatentFilter starting(const OuRates<V>& rates, V first) {
    return {first, rates.noise};
  }

  NADIR_INLINE OuInnovation<V> observe(const OuRates<V>& rates, const OuDecay<V>& decay, V value) {
    const V kept_twice = decay.kept * decay.kept;
    const V predicted = kept_twice * uncertainty + rates.diffusion * decay.spread;
    OuInnovation<V> next{value - level + decay.lost * level, decay.kept * pull + decay.lost,
                         predicted + rates.noise};
    std::array<V, 3> predicted_slope;
    for (int k = 0; k < 3; ++k) {
      next.offset_slope[k] = -decay.kept * level_slope[k];
      next.pull_slope[k] = decay.kept * pull_slope[k];
      predicted_slope[k] = kept_twice * uncertainty_slope[k];
    }
    next.offset_slope[0] += decay.lost_slope * level;
    next.pull_slope[0] += decay.lost_slope * (V(1) - pull);
    predicted_slope[0] +=
        rates.diffusion * decay.spread_slope - V(2) * decay.kept * decay.lost_slope * uncertainty;
    predicted_slope[1] += decay.spread;

    const V precision = V(1) / next.variance;
    const V trust = rates.noise * precision;  // in the prediction: one minus the Kalman gain
    for (int k = 0; k < 3; ++k) {
      const V noise_slope(k == 2 ? 1 : 0);
      next.variance_slope[k] = predicted_slope[k] + noise_slope;
      const V trust_slope = (noise_slope - trust * next.variance_slope[k]) * precision;
      level_slope[k] = -trust_slope * next.offset - trust * next.offset_slope[k];
      pull_slope[k] = trust_slope * next.pull + trust * next.pull_slope[k];
      uncertainty_slope[k] = trust_slope * predicted + trust * predicted_slope[k];
    }
    level = value - trust * next.offset;
    pull = trust * next.pull;
    uncertainty = trust * predicted;
    return next;
  }
};

/// What one patient's values say of mu, and what they add to the log density once it is integrated
/// out. By Fisher's identity the gradient is the mean, over mu, of the gradient given mu.
template <class V>
struct OuMarginal {
  V mu;
  V mu_variance;
  V log_density;  ///< without the factors of 2 pi
  std::array<V, 3> rate_slope;
  V mean_slope;      ///< in the prior's mean
  V variance_slope;  ///< in the prior's variance
};

/// The log-likelihood, and its slope in each rate, as quadratics in mu.
template <class V>
class OuLikelihood {
 public:
  /// Adds a value in the lanes of `present`.
  template <class Filter>
  NADIR_INLINE void add(Filter& filter, const OuRates<V>& rates, const OuDecay<V>& decay, V value,
                        lane::Mask<V> present) {
    const OuInnovation<V> next = filter.observe(rates, decay, value);
    const V precision = lane::where(present, V(1) / next.variance);
    const V offset = next.offset * precision;
    const V pull = next.pull * precision;
    squares_ += next.offset * offset;
    cross_ += next.offset * pull;
    curvature_ += next.pull * pull;
    multiply(lane::select(present, next.variance, V(1)));

    const Quadratic by_variance{V(0.5) * (offset * offset - precision), -offset * pull,
                                V(0.5) * pull * pull};
    for (int k = 0; k < 3; ++k) {
      Quadratic& slope = slopes_[k];
      for (int power = 0; power < 3; ++power) {
        slope[power] += next.variance_slope[k] * by_variance[power];
      }
      if (k >= Filter::moving_rates) continue;
      slope[0] -= offset * next.offset_slope[k];
      slope[1] += offset * next.pull_slope[k] + pull * next.offset_slope[k];
      slope[2] -= pull * next.pull_slope[k];
    }
  }

  /// The sum of squared standardised errors.
  NADIR_INLINE V misfit(V mu) const { return squares_ + mu * (curvature_ * mu - V(2) * cross_); }

  /// With every constant, for `count` values added.
  NADIR_INLINE V given(V mu, V count) const {
    return V(-0.5) * (misfit(mu) + log_product_ + lane::log(product_)) -
           count * V(lane::log_root_two_pi);
  }

  /// Under mu ~ Normal(mean, variance). A variance of 0 fixes mu.
  NADIR_INLINE OuMarginal<V> marginal(V mean, V variance) const {
    const V narrowing = V(1) + variance * curvature_;
    const V per_narrowing = V(1) / narrowing;
    const V surprise = (cross_ - curvature_ * mean) * per_narrowing;
    OuMarginal<V> result{mean + variance * surprise, variance * per_narrowing};
    result.log_density = V(-0.5) * (misfit(result.mu) + variance * surprise * surprise +
                                    log_product_ + lane::log(product_ * narrowing));
    const V mu_squared = result.mu * result.mu + result.mu_variance;
    for (int k = 0; k < 3; ++k) {
      result.rate_slope[k] = slopes_[k][0] + slopes_[k][1] * result.mu + slopes_[k][2] * mu_squared;
    }
    result.mean_slope = surprise;
    result.variance_slope = V(0.5) * (surprise * surprise - curvature_ * per_narrowing);
    return result;
  }

 private:
  using Quadratic = std::array<V, 3>;  ///< the coefficients of 1, mu and mu^2

  /// A logarithm costs a third of a visit, so variances are multiplied while that is safe.
  NADIR_INLINE void multiply(V variance) {
    product_ *= variance;
    const lane::Mask<V> extreme = (product_ < V(1e-20)) || (V(1e10) < product_);
    if (lane::any<V>(extreme)) [[unlikely]] {
      log_product_ += lane::log(product_);
      product_ = V(1);
    }
  }

  V squares_ = V(0);
  V cross_ = V(0);
  V curvature_ = V(0);
  V product_ = V(1);
  V log_product_ = V(0);
  std::array<Quadratic, 3> slopes_{Quadratic{V(0), V(0), V(0)}, Quadratic{V(0), V(0), V(0)},
                                   Quadratic{V(0), V(0), V(0)}};
};

}  // namespace nadir
