// From a curve's definition to its CurveSpec.
#pragma once

#include "host/models/curve_spec.hpp"
#include "kernels/models/curves/hooks.hpp"

namespace nadir {

// clang-format off
template <class Model> struct BlockedSweeps;
template <class Model> struct BlockedAdaptation;
template <class Model> struct ModeSearch;
template <class Model> struct MarginalLikelihoods;
template <class Model> struct CurveNuts;
template <class Model> struct CurveHandover;
template <class Model> struct CurveGradient;
// clang-format on

/// `Model` is the one for which the samplers' entries were compiled.
template <class Curve, class Model>
CurveSpec describe_curve(int index) {
  static_assert(effect_count<Curve> >= 2 && effect_count<Curve> <= max_effects);
  static_assert(effect_count<Curve> == Model::effects,
                "the registry gives another number of effects");
  return {Curve::name,
          Curve::formula,
          {Curve::effects.begin(), Curve::effects.end()},
          index,
          [](const double* natural, double time) { return value_of<Curve>(natural, time); },
          {&Backend::tasks<BlockedSweeps<Model>>, &Backend::tasks<BlockedAdaptation<Model>>,
           &Backend::tasks<ModeSearch<Model>>, &Backend::tasks<MarginalLikelihoods<Model>>,
           &Backend::tasks<CurveNuts<Model>>, &Backend::tasks<CurveHandover<Model>>,
           &Backend::tasks<CurveGradient<Model>>}};
}

}  // namespace nadir
