// Evaluates the lane functions on given numbers, so that any target can be checked from the host.
#pragma once

#include "kernels/math/normal.hpp"
#include "kernels/math/random.hpp"
#include "kernels/math/student.hpp"
#include "kernels/models/errors/noise.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

struct MathProbe {
  enum Field {
    input,
    exp2,
    log,
    log_cdf,
    log_cdf_slope,
    rough_slope,
    uniform,
    normal,
    student_cdf,
    student_density,
    measured,
    fields
  };
  static constexpr RandomStream stream{{1, 2}, 3, 4};
  struct View {
    Reals values;  ///< packs of Field
    int count = 0;
    double* input_sum = nullptr;
    ErrorFamily error;  ///< `measured` is drawn from it, about a curve at the input
    std::array<double, max_noise_parameters> noise{};
  };

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int /*index*/) {
    using V = typename Team::Lane;
    constexpr RandomStream random = stream;
    const auto parameter = [&](int p) {
      return V(static_cast<typename Team::Real>(view.noise[p]));
    };
    const auto noise = Noise<V>::from(view.error, {parameter(0), parameter(1), parameter(2)});
    lane::Total<V> total;
    team.each(view.count, [&](int first) {
      const Fields<Team> row(view.values, fields, first);
      const V x = row[input];
      const auto cdf = lane::normal_cdf(x);
      row.set(exp2, std::array{lane::exp2(x), lane::log(x), cdf.log(), cdf.slope,
                               lane::rough_cdf_slope(x), random.uniforms<V>(0, first)[3],
                               random.normals<V>(1, first)[2]});
      const auto student = lane::student_cdf(x);
      const auto u = random.uniforms<V>(2, first);
      row.set(student_cdf, std::array{student.value, student.density,
                                      noise.draw(view.error, x, u[0], u[1], u[2])});
      total += lane::where(lane::below<V>(first, view.count), x);
    });
    const double sum = team_sum(team, total);
    if (team.leader()) *view.input_sum = sum;
  }
};

}  // namespace nadir
