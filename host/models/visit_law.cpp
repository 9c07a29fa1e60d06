#include "host/models/visit_law.hpp"

#include <cmath>
#include <numbers>

#include "host/core/statistics.hpp"

namespace nadir {
namespace {

double log_cdf(Tails tails, double z) {
  if (std::isinf(z)) return z > 0 ? 0 : z;
  if (tails == Tails::student) {
    const double r = std::hypot(2, z);
    return 2 * std::log(z < 0 ? 4 / (r * (r - z)) : 1 + z / r) + std::log((2 - z / r) / 4);
  }
  if (z > -37) return std::log(normal_cdf(z));
  // The asymptotic series, where Phi underflows.
  return -z * z / 2 - std::log(-z * std::sqrt(2 * std::numbers::pi)) - 1 / (z * z);
}

/// The standard normal quantile at a log chance of up to about log(1/2). It is always finite.
double normal_score(double log_chance) {
  if (log_chance > -700) return normal_quantile(std::exp(log_chance));
  const double square = std::fmin(-2 * log_chance, 1e30);
  return -std::sqrt(square - std::log(2 * std::numbers::pi * square));
}

}  // namespace

double standardised(const ErrorFamily& family, const Noise<double>& noise, double f, double value) {
  return (family.scale == ErrorScale::lognormal ? std::log(value / f) : value - f) / noise.scale(f);
}

double log_share_below(const ErrorSpec& error, const Noise<double>& noise, double f, double value) {
  const double below = log_cdf(error.family.tails, standardised(error.family, noise, f, value));
  if (!error.family.false_zeros) return below;
  return std::log(noise.false_share + (1 - noise.false_share) * std::exp(below));
}

double value_or_limit(const ErrorSpec& error, const Visit& visit) {
  return visit.limit_unknown() ? error.limit_of_zeros() : visit.value;
}

double visit_log_likelihood(const ErrorSpec& error, const Noise<double>& noise, double f,
                            const Visit& visit) {
  if (visit.censored) return log_share_below(error, noise, f, value_or_limit(error, visit));
  const double z = standardised(error.family, noise, f, visit.value);
  const double density = error.family.tails == Tails::student
                             ? std::log(12) - 5 * std::log(std::hypot(2, z))
                             : -z * z / 2 - std::log(2 * std::numbers::pi) / 2;
  const double unit = error.family.scale == ErrorScale::lognormal ? visit.value : 1;
  return density - std::log(noise.scale(f) * unit) + noise.log_true_share;
}

double quantile_residual(const ErrorSpec& error, const Noise<double>& noise, double f,
                         const Visit& visit, Random& random) {
  const double below = log_share_below(error, noise, f, value_or_limit(error, visit));
  if (visit.censored) return normal_score(below + std::log(random.uniform()));
  if (below < -std::numbers::ln2) return normal_score(below);
  const double z = standardised(error.family, noise, f, visit.value);
  return -normal_score(noise.log_true_share + log_cdf(error.family.tails, -z));
}

}  // namespace nadir
