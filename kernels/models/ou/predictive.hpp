// Posterior predictions along one patient's visits. Here a lane holds a draw.
//
// Given a draw, a path from the first value is normal at every visit. So the predictive
// distribution is a mixture of normals, whose quantiles are solved for and need no simulation.
#pragma once

#include "kernels/models/ou/filter.hpp"
#include "kernels/models/ou/view.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

struct OuPrediction {
  double mean = 0;  ///< of paths from the first value, as are the next three
  double lower = 0;
  double median = 0;
  double upper = 0;
  double one_step = 0;        ///< the mean, given the values before this one
  double log_likelihood = 0;  ///< of this value given those, averaged over the draws
};

struct OuPredictive {
  /// A patient's arrays, each with a number for every draw. The host fills those up to mu.
  enum Field {
    theta,
    sigma,
    tau,
    mu,
    level,
    uncertainty,
    path_mean,
    path_variance,
    per_sd,
    fields
  };

  struct View {
    OuKind kind = OuKind::direct;
    int draws = 0;
    int padded_draws = 0;
    double jitter = 0;
    double tail = 0;                   ///< the probability beyond each end of the band
    double tail_z = 0;                 ///< the positive normal quantile for it
    Reals arrays;                      ///< [patient][pack][field]
    const int* first_visit = nullptr;  ///< of each patient, and then the number of visits
    const double* years = nullptr;
    const double* values = nullptr;
    OuPrediction* predictions = nullptr;  ///< of each visit; a patient's first is left alone
  };

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int patient);
};

template <class Team>
class OuPathPredictor {
  using V = typename Team::Lane;
  using Real = typename Team::Real;
  using Field = OuPredictive::Field;

 public:
  NADIR_INLINE OuPathPredictor(Team& team, const OuPredictive::View& view, int patient)
      : team_(team),
        view_(view),
        arrays_(view.arrays.as<Real>() +
                static_cast<std::size_t>(patient) * view.padded_draws * Field::fields),
        first_(view.first_visit[patient]),
        last_(view.first_visit[patient + 1]) {}

  template <class Filter>
  NADIR_INLINE void run() {
    team_.each(view_.draws, [&](int first) {
      const Fields<Team> draw(arrays_, Field::fields, first);
      const Filter filter = Filter::starting(rates(draw), from_mu(draw, first_));
      draw.set(Field::level,
               std::array{filter.level, filter.uncertainty, filter.level, filter.uncertainty});
    });
    for (int visit = first_ + 1; visit < last_; ++visit) {
      const auto [mean, second_moment, error, log_likelihood] = advance<Filter>(visit);
      const double sd = std::sqrt(second_moment - mean * mean);
      const double value = view_.values[visit];
      const double lower = quantile(visit, view_.tail, mean - view_.tail_z * sd, sd);
      const double median = quantile(visit, 0.5, mean, sd);
      const double upper = quantile(visit, 1 - view_.tail, mean + view_.tail_z * sd, sd);
      if (!team_.leader()) continue;
      view_.predictions[visit] = {value + mean,  value + lower, value + median,
                                  value + upper, value - error, log_likelihood};
    }
  }

 private:
  NADIR_INLINE OuRates<V> rates(const Fields<Team>& draw) const {
    return {draw[Field::theta], lane::square(draw[Field::sigma]),
            lane::square(draw[Field::tau]) + V(static_cast<Real>(view_.jitter))};
  }
  NADIR_INLINE V from_mu(const Fields<Team>& draw, int visit) const {
    return V(static_cast<Real>(view_.values[visit])) - draw[Field::mu];
  }

  template <std::size_t count, class Terms>
  NADIR_INLINE std::array<double, count> average(Terms terms) {
    lane::Totals<V, count> totals;
    team_.each(view_.draws, [&](int first) {
      const std::array<V, count> values = terms(Fields<Team>(arrays_, Field::fields, first));
      const auto present = lane::below<V>(first, view_.draws);
      for (std::size_t k = 0; k < count; ++k) totals[k] += lane::where(present, values[k]);
    });
    std::array<double, count> means = team_.sum(totals);
    for (double& mean : means) mean /= view_.draws;
    return means;
  }

  /// Moves the filter and the unobserved path, both measured from mu, to this visit. Returns the
  /// path's two moments about the value, the one-step error and the log-likelihood.
  template <class Filter>
  NADIR_INLINE std::array<double, 4> advance(int visit) {
    const V gap(static_cast<Real>(view_.years[visit] - view_.years[visit - 1]));
    return average<4>([&](const Fields<Team>& draw) {
      const OuRates<V> now = rates(draw);
      const OuDecay<V> decay(now.theta, gap);
      Filter filter{draw[Field::level], draw[Field::uncertainty]};
      const OuInnovation<V> next = filter.observe(now, decay, from_mu(draw, visit));

      const V mean = decay.kept * draw[Field::path_mean];
      const V state =
          decay.kept * decay.kept * draw[Field::path_variance] + now.diffusion * decay.spread;
      const V seen = state + now.noise;
      draw.set(Field::level,
               std::array{filter.level, filter.uncertainty, mean,
                          Filter::carries_noise ? seen : state, V(1) / lane::sqrt(seen)});
      const V miss = mean - from_mu(draw, visit);
      const V surprise = lane::square(next.offset) / next.variance + lane::log(next.variance);
      return std::array{miss, miss * miss + seen, next.offset,
                        V(-0.5) * surprise - V(lane::log_root_two_pi)};
    });
  }

  /// Newton's method within a bracket, measured from the visit's value. By Chebyshev's inequality
  /// the first bracket holds any quantile from 0.001 to 0.999.
  NADIR_OUTLINE double quantile(int visit, double probability, double guess, double sd) {
    constexpr int most_steps = 50;
    double low = guess - 40 * sd;
    double high = guess + 40 * sd;
    for (int step = 0; step < most_steps; ++step) {
      const auto [below, density] = average<2>([&](const Fields<Team>& draw) {
        const V z = (V(static_cast<Real>(guess)) + from_mu(draw, visit) - draw[Field::path_mean]) *
                    draw[Field::per_sd];
        const auto cdf = lane::normal_cdf(z);
        const V value = cdf.value();
        return std::array{value, value * cdf.slope * draw[Field::per_sd]};
      });
      (below < probability ? low : high) = guess;
      const double next = guess + (probability - below) / density;
      // The step just worked out leaves an error of about this one's square.
      if (lane::abs(probability - below) < 0.02 * view_.tail) return next;
      guess = low < next && next < high ? next : (low + high) / 2;
    }
    return guess;
  }

  Team& team_;
  const OuPredictive::View& view_;
  Real* arrays_;
  int first_;
  int last_;
};

template <TeamLike Team>
NADIR_INLINE void OuPredictive::run(Team& team, const View& view, int patient) {
  OuPathPredictor<Team> predictor(team, view, patient);
  if (view.kind == OuKind::direct) {
    predictor.template run<OuDirectFilter<typename Team::Lane>>();
  } else {
    predictor.template run<OuLatentFilter<typename Team::Lane>>();
  }
}

}  // namespace nadir
