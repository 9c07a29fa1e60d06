// A curve as a value.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/engine/backend.hpp"
#include "kernels/models/curves/effect.hpp"

namespace nadir {

/// Each gives `count` tasks on a view.
struct CurveKernels {
  using Launch = Tasks (Backend::*)(const void* view, int count) const;
  Launch sweeps, adaptation, mode_search, marginals, nuts, handover, gradient;
};

struct CurveSpec {
  std::string name;
  std::string formula;  ///< f(t), for people
  std::vector<Effect> effects;
  int index = 0;  ///< in the kernels' registry
  double (*function)(const double* natural, double time) = nullptr;
  CurveKernels kernels{};

  int size() const { return static_cast<int>(effects.size()); }
  std::vector<std::string> effect_names() const;
  /// f(time), from a patient's natural effects.
  double value(std::span<const double> natural, double time) const {
    return function(natural.data(), time);
  }
  /// From the scale of alpha to the natural one, in which draws hold patients' effects, and back.
  double natural(int effect, double theta) const {
    return natural_scale(effects[effect].transform, theta);
  }
  double transformed(int effect, double natural) const {
    return normal_scale(effects[effect].transform, natural);
  }
  /// "log(-rho_s)", "logit(pi_r)", ...
  std::string transformed_name(int effect) const;
};

const std::vector<CurveSpec>& built_in_curves();
std::vector<std::string> curve_names();
/// Throws InputError for an unknown name.
const CurveSpec& curve_named(std::string_view name);

}  // namespace nadir
