// The curve models' equations as the manual states them. They share no code with the models.
#pragma once

#include <cmath>
#include <numbers>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/core/random.hpp"
#include "host/data/cohort.hpp"
#include "kernels/models/errors/family.hpp"

namespace nadir::testing {

/// From the natural effects.
inline double plain_curve(const std::string& name, std::span<const double> e, double t) {
  if (name == "biexponential")
    return e[3] * (e[2] * std::exp(e[1] * t) + (1 - e[2]) * std::exp(e[0] * t));
  if (name == "stein-fojo") return e[2] * (std::exp(e[1] * t) + std::exp(e[0] * t) - 1);
  if (name == "claret") return e[3] * std::exp(e[0] * t - e[1] / e[2] * (1 - std::exp(-e[2] * t)));
  throw std::logic_error("plain_model.hpp lacks the equation of " + name);
}

/// A parameter that the family lacks is ignored.
struct PlainError {
  ErrorFamily family;
  double sigma = 0;
  double b = 0;
  double false_zeros = 0;

  bool logs() const { return family.scale == ErrorScale::lognormal; }
  double false_share() const { return family.false_zeros ? false_zeros : 0; }

  double scale(double f) const {
    if (family.scale == ErrorScale::proportional) return b * f;
    return family.scale == ErrorScale::combined ? std::hypot(sigma, b * f) : sigma;
  }
  double standardised(double f, double value) const {
    return (logs() ? std::log(value / f) : value - f) / scale(f);
  }

  /// A false zero is minus infinity.
  double draw(double f, Random& random) const {
    if (family.false_zeros && random.uniform() < false_zeros) return -HUGE_VAL;
    double noise = scale(f) * random.normal();
    // A chi-squared number with 4 degrees of freedom is the sum of two exponential ones.
    if (family.tails == Tails::student)
      noise /= std::sqrt(-std::log(random.uniform() * random.uniform()) / 2);
    return logs() ? f * std::exp(noise) : f + noise;
  }

  /// The chance of a result at or under `value`.
  double below(double f, double value) const {
    const double z = standardised(f, value);
    const double r = std::sqrt(4 + z * z);
    const double one_plus_u = z < 0 ? 4 / (r * (r - z)) : 1 + z / r;
    const double share = family.tails == Tails::normal ? std::erfc(-z / std::numbers::sqrt2) / 2
                                                       : one_plus_u * one_plus_u * (2 - z / r) / 4;
    return false_share() + (1 - false_share()) * share;
  }

  double log_likelihood(double f, const Visit& visit) const {
    if (visit.censored)
      return std::log(below(f, visit.value == 0 ? family.zero_limit : visit.value));
    const double z = standardised(f, visit.value);
    const double log_density = family.tails == Tails::normal
                                   ? -z * z / 2 - std::log(2 * std::numbers::pi) / 2
                                   : std::log(12.0) - 2.5 * std::log(4 + z * z);
    return log_density + std::log((1 - false_share()) / scale(f) / (logs() ? visit.value : 1));
  }

  double log_likelihood(const std::string& curve, std::span<const double> effects,
                        const Patient& patient) const {
    double sum = 0;
    for (const Visit& visit : patient.visits)
      sum += log_likelihood(plain_curve(curve, effects, visit.time), visit);
    return sum;
  }

  /// The family's parameters as a SharedVector holds them.
  void write(double* to) const {
    if (family.scale != ErrorScale::proportional) *to++ = std::log(sigma);
    if (family.has_b()) *to++ = std::log(b);
    if (family.false_zeros) *to = std::log(false_zeros / (1 - false_zeros));
  }
  static PlainError read(const ErrorFamily& family, const double* from) {
    PlainError error{family};
    if (family.scale != ErrorScale::proportional) error.sigma = std::exp(*from++);
    if (family.has_b()) error.b = std::exp(*from++);
    if (family.false_zeros) error.false_zeros = 1 / (1 + std::exp(-*from));
    return error;
  }
};

/// Each scale with each kind of tails, without false zeros and with them.
inline std::vector<ErrorFamily> every_error_family() {
  using enum ErrorScale;
  std::vector<ErrorFamily> families;
  for (const ErrorScale scale : {additive, proportional, combined, lognormal}) {
    for (const Tails tails : {Tails::normal, Tails::student}) {
      families.push_back({scale, tails});
      families.push_back({scale, tails, 0, true});
    }
  }
  return families;
}

}  // namespace nadir::testing
