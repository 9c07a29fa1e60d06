#include "host/analysis/ou/ou_estimators.hpp"

#include <LBFGSB.h>

#include <algorithm>
#include <cmath>
#include <exception>

namespace nadir {
namespace {

/// Minus the log-likelihood. It remembers the best point, since the optimiser may throw.
struct OuObjective {
  const OuSeries& series;
  double jitter;
  Eigen::VectorXd best;
  Eigen::VectorXd best_gradient;
  double least = std::numeric_limits<double>::infinity();

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    const OuMarginal<double> fit = filter_ou_series(OuKind::direct, {x[1], x[2] * x[2], jitter},
                                                    series.years, series.values, x[0])
                                       .marginal(0, 0);
    gradient << -fit.mean_slope, -fit.rate_slope[0], -2 * x[2] * fit.rate_slope[1];
    if (-fit.log_density < least) {
      least = -fit.log_density;
      best = x;
      best_gradient = gradient;
    }
    return -fit.log_density;
  }
};

/// LBFGS++ throws when a line search stalls, even at the optimum. A fresh start from the best point
/// usually gets past a stall elsewhere.
void minimise_within(OuObjective& objective, Eigen::VectorXd x, const Eigen::VectorXd& lower,
                     const Eigen::VectorXd& upper) {
  constexpr int most_starts = 3;
  LBFGSpp::LBFGSBParam<double> parameters;
  parameters.max_iterations = 1000;
  parameters.max_linesearch = 50;
  parameters.delta = 0;
  for (int start = 0; start < most_starts && x.size() > 0; ++start) {
    try {
      double value = 0;
      LBFGSpp::LBFGSBSolver<double>(parameters).minimize(objective, x, value, lower, upper);
      return;
    } catch (const std::exception&) {
      x = objective.best;
    }
  }
}

OuEstimate positive_moments(double mu, double theta, double sigma) {
  if (std::isfinite(mu + theta + sigma) && theta > 0 && sigma > 0) return {{mu, theta, sigma}};
  return {.fault = "no positive solution"};
}

}  // namespace

OuEstimate ou_maximum_likelihood(const OuSeries& series, const OuLikelihoodSearch& search) {
  const Eigen::VectorXd lower = Eigen::Vector3d(search.mu.min, search.rates.min, search.rates.min);
  const Eigen::VectorXd upper = Eigen::Vector3d(search.mu.max, search.rates.max, search.rates.max);
  Eigen::VectorXd x =
      Eigen::Vector3d(mean(series.values), search.first_theta,
                      std::max(standard_deviation(series.values), search.least_first_sigma))
          .cwiseMax(lower)
          .cwiseMin(upper);
  OuObjective objective{series, search.jitter};
  minimise_within(objective, x, lower, upper);
  if (objective.best.size() == 0) return {.fault = "no finite likelihood"};

  x = objective.best;
  OuEstimate estimate{{x[0], x[1], x[2]}};
  const Eigen::VectorXd margin = (x - lower).cwiseMin(upper - x);
  if (series.transitions() < 2) {
    estimate.fault = ou_unidentified;
  } else if (margin.minCoeff() < 1e-4) {
    estimate.fault = "on a bound";
  } else if (!(objective.best_gradient.lpNorm<Eigen::Infinity>() < 1e-3)) {
    estimate.fault = "not converged";
  }
  return estimate;
}

OuEstimate ou_moments(const OuSeries& series) {
  const std::vector<double>& x = series.values;
  const std::span<const double> previous(x.data(), series.transitions());
  const auto steps = static_cast<double>(previous.size());
  const double mu = mean(x);
  const double previous_mean = mean(previous);
  double covariance = 0;
  for (std::size_t j = 0; j < previous.size(); ++j) {
    covariance += (x[j] - previous_mean) * (x[j + 1] - x[j]) / (steps - 1);
  }
  const double theta = -covariance / (variance(x) * steps / (steps + 1));
  std::vector<double> residuals(previous.size());
  for (std::size_t j = 0; j < previous.size(); ++j)
    residuals[j] = x[j + 1] - x[j] + theta * (x[j] - mu);
  return positive_moments(mu, theta, standard_deviation(residuals) / std::numbers::sqrt2);
}

OuEstimate ou_imputed_moments(const OuSeries& series, const OuEstimate& maximum_likelihood) {
  const auto [mu, theta, sigma] = maximum_likelihood.value;
  const double half = (series.years[1] - series.years[0]) / 2;
  OuSeries imputed = series;
  imputed.years.insert(imputed.years.begin() + 1, series.years[0] + half);
  imputed.values.insert(imputed.values.begin() + 1,
                        mu + (series.values[0] - mu) * std::exp(-theta * half));
  return ou_moments(imputed);
}

/// With z = x - mean, theta solves sum z_j (z_(j+1) - z_j exp(-theta d_j)) = 0, which rises with
/// it.
OuEstimate ou_gap_aware_moments(const OuSeries& series) {
  const double mu = mean(series.values);
  const auto total = [&](double theta, auto term) {
    double sum = 0;
    for (std::size_t j = 0; j < series.transitions(); ++j) {
      const OuDecay<double> decay(theta, series.years[j + 1] - series.years[j]);
      const double z = series.values[j] - mu;
      sum += term(z, series.values[j + 1] - mu - decay.kept * z, decay.spread);
    }
    return sum;
  };
  const auto balance = [&](double theta) {
    return total(theta, [](double z, double error, double /*spread*/) { return z * error; });
  };
  double low = 1e-9;
  double high = 1e9;
  if (!(balance(low) < 0 && balance(high) > 0)) return positive_moments(mu, undefined, undefined);
  while (high > low * (1 + 1e-12)) {
    const double middle = std::sqrt(low * high);
    (balance(middle) < 0 ? low : high) = middle;
  }
  const double squares =
      total(low, [](double /*z*/, double error, double spread) { return error * error / spread; });
  return positive_moments(mu, low, std::sqrt(squares / static_cast<double>(series.transitions())));
}

}  // namespace nadir
