// How a value scatters about the curve, as both host and kernels read it.
#pragma once

namespace nadir {

/// A value is f + sigma e, f + b f e, f + sqrt(sigma^2 + (b f)^2) e, or f exp(sigma e).
enum class ErrorScale { additive, proportional, combined, lognormal };
/// e is standard normal, or Student's t with 4 degrees of freedom.
enum class Tails { normal, student };

inline constexpr int max_noise_parameters = 3;

struct ErrorFamily {
  ErrorScale scale = ErrorScale::additive;
  Tails tails = Tails::normal;
  double zero_limit = 0;     ///< a bare zero is a value under this
  bool false_zeros = false;  ///< a share of results are undetectable whatever the curve

  // The family's parameters are log sigma, log b and the logit of that share, as far as it has
  // them.
  constexpr bool has_sigma() const { return scale != ErrorScale::proportional; }
  constexpr bool has_b() const {
    return scale == ErrorScale::proportional || scale == ErrorScale::combined;
  }
  /// Whether the error shrinks to nothing with the curve.
  constexpr bool vanishes() const {
    return scale == ErrorScale::proportional || scale == ErrorScale::lognormal;
  }
  constexpr int scales() const { return scale == ErrorScale::combined ? 2 : 1; }
  constexpr int parameters() const { return scales() + (false_zeros ? 1 : 0); }

  bool operator==(const ErrorFamily&) const = default;
};

}  // namespace nadir
