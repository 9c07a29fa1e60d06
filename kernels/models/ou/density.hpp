// The hierarchical Ornstein-Uhlenbeck posterior, as a density for NUTS.
//
// Each group has its theta and sigma, all share tau, and mu_i ~ Normal(mu_mean, mu_sd). The mu_i
// are integrated out, which leaves no funnel and few coordinates; a draw takes them exactly from
// their normal distribution given the rest.
#pragma once

#include "kernels/math/random.hpp"
#include "kernels/math/staggered.hpp"
#include "kernels/models/ou/filter.hpp"
#include "kernels/models/ou/view.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

/// Of the random numbers for the mu_i. The sampler has the moves below it.
inline constexpr std::uint32_t ou_level_move = 2;

template <class Team>
class OuDensity {
  using V = typename Team::Lane;
  using Real = typename Team::Real;

 public:
  using View = OuView;

  NADIR_INLINE OuDensity(const OuView& view, int /*chain*/, Real* scratch)
      : view_(view),
        values_(scratch),
        link_slopes_(values_ + view.coordinate_room()),
        theta_slopes_(link_slopes_ + view.coordinate_room()),
        diffusion_slopes_(theta_slopes_ + view.patient_room()) {}

  NADIR_INLINE double log_density(Team& team, const Real* position, Real* gradient) const {
    enum { density, by_noise, by_mean, by_variance, sums };
    lane::Totals<V, sums> totals;
    team.each(view_.coordinates(),
              [&](int first) { totals[density] += prior(first, position, gradient); });
    team.sync();

    team.each(view_.patients, [&](int first) {
      const OuMarginal<V> patient = view_.kind == OuKind::direct
                                        ? marginal(likelihood<OuDirectFilter<V>>(first), first)
                                        : marginal(likelihood<OuLatentFilter<V>>(first), first);
      totals[density] += patient.log_density;
      totals[by_noise] += patient.rate_slope[2];
      totals[by_mean] += patient.mean_slope;
      totals[by_variance] += patient.variance_slope;
      lane::store(theta_slopes_ + first, patient.rate_slope[0]);
      lane::store(diffusion_slopes_ + first, patient.rate_slope[1]);
    });
    const auto sum = team.sum(totals);

    // The chain rule, from theta, sigma^2 and the rest back to the coordinates.
    const auto add = [&](int i, double slope) {
      gradient[i] += link_slopes_[i] * static_cast<Real>(slope);
    };
    team.each(view_.groups, [&](int first) {
      for (int g = first; g < lane::min(first + lane::size<V>, view_.groups); ++g) {
        const auto [by_theta, by_diffusion] = group_sums(g);
        add(g, by_theta);
        add(view_.groups + g, 2 * values_[view_.groups + g] * by_diffusion);
      }
    });
    if (team.leader()) {
      add(view_.tau(), 2 * values_[view_.tau()] * sum[by_noise]);
      add(view_.mu_mean(), sum[by_mean]);
      add(view_.mu_sd(), 2 * values_[view_.mu_sd()] * sum[by_variance]);
    }
    return sum[density];
  }

  NADIR_INLINE void record(Team& team, const Real* position, const RandomStream& random,
                           float* draw) const {
    team.each(view_.coordinates(), [&](int first) {
      transform(first, position);
      for (int i = first; i < lane::min(first + lane::size<V>, view_.coordinates()); ++i) {
        if (view_.coordinate_column[i] < 0) continue;
        const double value = values_[i] * (i < view_.groups ? 1 : view_.unit);
        draw[view_.coordinate_column[i]] =
            static_cast<float>(value + (i == view_.mu_mean() ? view_.origin : 0));
      }
    });
    team.sync();

    team.each(view_.patients, [&](int first) {
      const Fields<Team> patient(view_.patient_fields, ou_patient::fields, first);
      const OuLikelihood<V> given_mu = view_.kind == OuKind::direct
                                           ? likelihood<OuDirectFilter<V>>(first)
                                           : likelihood<OuLatentFilter<V>>(first);
      const OuMarginal<V> level = marginal(given_mu, first);
      const V mu = level.mu + lane::sqrt(level.mu_variance) * level_noise(random, first);
      const V unit(static_cast<Real>(view_.unit));
      scatter(V(static_cast<Real>(view_.origin)) + unit * (mu + patient[ou_patient::centre]), first,
              draw);
      if (!view_.pointwise) return;
      const V count = patient[ou_patient::transitions];
      scatter(given_mu.given(mu, count) - count * lane::log(unit), first, draw + view_.patients);
    });
  }

 private:
  /// A standard normal. Those of each pair of iterations are negatively correlated, as NUTS's own
  /// draws are, which makes the posterior means of the mu more exact.
  NADIR_INLINE static V level_noise(RandomStream random, int first) {
    const bool second = random.iteration % 2 == 1;
    random.iteration /= 2;
    const auto normals = random.normals<V>(ou_level_move, first);
    return second ? V(0.96) * normals[1] - V(0.28) * normals[0] : normals[0];
  }

  /// Leaves the parameters and their derivatives in the scratch.
  NADIR_INLINE OuLinked<V> transform(int first, const Real* position) const {
    const Fields<Team> field(view_.coordinate_fields, ou_coordinate::fields, first);
    const OuLinked<V> linked =
        ou_linked(field[ou_coordinate::link], lane::load<V>(position + first));
    lane::store(values_ + first,
                field[ou_coordinate::floor] + field[ou_coordinate::gain] * linked.value);
    lane::store(link_slopes_ + first, field[ou_coordinate::gain] * linked.slope);
    return linked;
  }

  /// Starts the gradient. A half-normal parameter has the softplus link, whose log slope is
  /// u - softplus(u).
  NADIR_INLINE V prior(int first, const Real* position, Real* gradient) const {
    const Fields<Team> field(view_.coordinate_fields, ou_coordinate::fields, first);
    const OuLinked<V> linked = transform(first, position);
    const V u = lane::load<V>(position + first);
    const V value = lane::load<V>(values_ + first);
    const V distance = u - field[ou_coordinate::centre];
    const V pull = field[ou_coordinate::precision] * distance;
    const V half_normal_pull = field[ou_coordinate::half_normal_precision] * value;
    const auto half_normal = V(0) < field[ou_coordinate::half_normal_precision];
    lane::store(gradient + first, lane::where(half_normal, V(1) - linked.slope) - pull -
                                      half_normal_pull * lane::load<V>(link_slopes_ + first));
    return lane::where(half_normal, u - linked.value) -
           V(0.5) * (pull * distance + half_normal_pull * value);
  }

  /// Padding has no transitions, so all that it adds is 0.
  template <class Filter>
  NADIR_INLINE OuLikelihood<V> likelihood(int first) const {
    const int* group = view_.group + first;
    const V theta = lane::generate<V>([&](int i) { return values_[group[i]]; });
    const V sigma = lane::generate<V>([&](int i) { return values_[view_.groups + group[i]]; });
    const Real tau = values_[view_.tau()];
    const OuRates<V> rates{theta, sigma * sigma, V(tau * tau + static_cast<Real>(view_.jitter))};

    const Fields<Team> patient(view_.patient_fields, ou_patient::fields, first);
    Filter filter = Filter::starting(rates, patient[ou_patient::first_value]);
    OuLikelihood<V> likelihood;
    const int* rows = view_.first_row + first / Team::width;
    const auto visit = [&](int row, int field) {
      return Fields<Team>(view_.visits, ou_visit::fields,
                          (rows[0] + row) * Team::width + first % Team::width)[field];
    };
    staggered(
        rows[1] - rows[0],
        [&](int row) NADIR_INLINE_LAMBDA { return OuDecay<V>(theta, visit(row, ou_visit::gap)); },
        [&](int row, const OuDecay<V>& decay) NADIR_INLINE_LAMBDA {
          likelihood.add(filter, rates, decay, visit(row, ou_visit::value),
                         V(0) < visit(row, ou_visit::gap));
        });
    return likelihood;
  }

  NADIR_INLINE OuMarginal<V> marginal(const OuLikelihood<V>& likelihood, int first) const {
    const Fields<Team> patient(view_.patient_fields, ou_patient::fields, first);
    return likelihood.marginal(V(values_[view_.mu_mean()]) - patient[ou_patient::centre],
                               V(lane::square(values_[view_.mu_sd()])));
  }

  NADIR_INLINE std::array<double, 2> group_sums(int group) const {
    std::array<double, 2> sums{};
    for (int k = view_.first_member[group]; k < view_.first_member[group + 1]; ++k) {
      sums[0] += theta_slopes_[view_.members[k]];
      sums[1] += diffusion_slopes_[view_.members[k]];
    }
    return sums;
  }

  NADIR_INLINE void scatter(V values, int first, float* draw) const {
    const lane::Elements<V> each = lane::elements(values);
    for (int i = 0; i < lane::min(lane::size<V>, view_.patients - first); ++i) {
      draw[view_.mu_column[first + i]] = static_cast<float>(each[i]);
    }
  }

  const OuView& view_;
  Real* values_;
  Real* link_slopes_;
  Real* theta_slopes_;
  Real* diffusion_slopes_;
};

}  // namespace nadir
