// The constants of a hierarchical curve model, as both host and kernels read them.
#pragma once

#include <array>

namespace nadir {

/// Every curve's effects begin with log(-rho_s) and log(rho_r), and end with log(m0).
inline constexpr int max_effects = 4;

enum class CurveKind { biexponential, stein_fojo };
enum class ErrorModel { additive, combined, lognormal };

/// The prior of a standard deviation.
struct ScalePrior {
  enum class Family { half_normal, log_normal };
  Family family = Family::half_normal;
  double scale = 1;   ///< the half-normal's scale, or the log-normal's median
  double log_sd = 1;  ///< log-normal only
};

/// Entries are in the order of the curve's effects.
struct PopulationPrior {
  std::array<double, max_effects> alpha_mean{};
  std::array<double, max_effects> alpha_sd{};
  std::array<ScalePrior, max_effects> omega{};  ///< xi last, if m0 is anchored
  ScalePrior sigma;
  ScalePrior proportional;
};

enum class Baseline {
  pooled,       ///< log m0 is an effect like the others
  first_value,  ///< log m0 ~ Normal(log of the patient's first value, xi)
};

}  // namespace nadir
