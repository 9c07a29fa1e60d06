// A model with nothing left to choose. Priors and limits are in the values' own unit.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/models/curve_spec.hpp"
#include "kernels/models/population/shared.hpp"

namespace nadir {

/// In the order of ErrorScale, and of Tails.
inline constexpr std::array<std::string_view, 4> error_scale_names{"additive", "proportional",
                                                                   "combined", "lognormal"};
inline constexpr std::array<std::string_view, 2> tails_names{"normal", "student"};
inline std::string_view name_of(ErrorScale scale) {
  return error_scale_names.at(static_cast<std::size_t>(scale));
}
inline std::string_view name_of(Tails tails) {
  return tails_names.at(static_cast<std::size_t>(tails));
}

/// "combined error with Student tails, zeros below 0.5 g/L and some false zeros".
std::string describe_error(const ErrorFamily& family, std::string_view unit);

struct ErrorSpec {
  ErrorFamily family;
  Prior sigma;
  Prior b;
  Prior false_zeros;
  /// An error that vanishes with the curve has no place for a bare zero. If the fitted patients had
  /// none, a new patient's lies under their least value.
  double unseen_zero_limit = 0;

  double limit_of_zeros() const { return std::max(family.zero_limit, unseen_zero_limit); }
};

struct HorseshoePrior {
  std::optional<double> expected;  ///< p0
  double slab_shape = 1;
  double slab_scale = 0.1;
  bool times_sigma = false;
  double sigma_unit = 1;  ///< that sigma is counted in, in the values' unit

  /// tau0, before any factor of sigma.
  double global_scale(std::size_t columns, std::size_t patients) const;
};

struct PopulationSpec {
  Baseline baseline = Baseline::pooled;
  double scale = 1;  ///< s
  std::array<Prior, max_effects> alpha{};
  std::array<Prior, max_effects> omega{};  ///< xi for m0, if that is anchored on the first value
  std::vector<int> regressed;              ///< the effects that covariates act on
  HorseshoePrior horseshoe;
};

/// An event whose hazard is linked to the curve. It is saved with the model; no sampler has its
/// term.
struct HazardSpec {
  std::string event;
  std::string baseline;
  std::vector<std::string> links;
};

struct ModelSpec {
  CurveSpec curve;
  ErrorSpec error;
  PopulationSpec population;
  std::optional<HazardSpec> hazard;

  SharedIndex index() const { return {curve.size()}; }
  bool anchored(int effect) const {
    return effect + 1 == curve.size() && population.baseline == Baseline::first_value;
  }
};

/// One place of a SharedVector.
struct SharedParameter {
  std::string variable;  ///< in a draw; empty for the alpha of an anchored m0, which is not used
  int effect = -1;       ///< its element, if the variable has one for each effect
  Transform transform = Transform::log;  ///< from the draw's scale
  Prior prior;
  bool in_unit = false;  ///< whether it is the logarithm of something in the values' unit
};

/// In the order of SharedIndex, as far as the model has them.
std::vector<SharedParameter> shared_parameters(const ModelSpec& model);

}  // namespace nadir
