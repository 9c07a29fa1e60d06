// Runs the samplers' kernels for a test's own `describe_curve<Curve, OneCurve<Curve, effects>>`: on
// a ThreadTeam, for one back end, and as far as the test includes their headers.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "host/models/describe_curve.hpp"
#include "kernels/models/errors/likelihood.hpp"
#include "tests/support/thread_team.hpp"

namespace nadir {
namespace testing {

inline constexpr Target own_target = std::min({NADIR_BUILT_TARGETS});
inline int own_team_members = 1;

}  // namespace testing

template <template <class> class Kernel, class Curve, int effects, Target target>
struct Entry<Kernel<OneCurve<Curve, effects>>, target> {
  using Own = Kernel<OneCurve<Curve, effects>>;

  static void run(Precision precision, [[maybe_unused]] std::span<const Call> calls) {
    if (precision != Precision::float64) throw std::logic_error("only double is compiled");
    if constexpr (target == testing::own_target && requires { typename Own::View; }) {
      using Team = testing::ThreadTeam<double, pack_width(target, Precision::float64)>;
      for (const Call& call : calls) {
        Team::run(testing::own_team_members, [&](Team& team) {
          Own::run(team, *static_cast<const typename Own::View*>(call.view), call.index);
        });
      }
    } else {
      throw std::logic_error("this kernel is not compiled for this target");
    }
  }
};

}  // namespace nadir
