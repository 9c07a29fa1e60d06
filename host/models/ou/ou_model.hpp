// The Ornstein-Uhlenbeck models on the host: their priors, a simulator and the log-likelihood.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/core/random.hpp"
#include "kernels/models/ou/filter.hpp"
#include "kernels/models/ou/view.hpp"

namespace nadir {

/// The parameter floor + gain * link(u). If `half_normal` is positive, that is the scale of its
/// prior; otherwise u ~ Normal(centre, sd), and an sd of 0 fixes it.
struct OuPrior {
  OuLink link = OuLink::identity;
  double floor = 0;
  double gain = 1;
  double centre = 0;
  double sd = 0;
  double half_normal = 0;

  static OuPrior fixed_at(double value) { return {.floor = value}; }
  static OuPrior half_normal_of(double scale);

  bool fixed() const { return sd == 0 && half_normal == 0; }
  double value(double u) const;
  double coordinate(double value) const;
  double draw_coordinate(Random& random) const;
};

/// The priors describe (value - origin) / unit.
struct OuModel {
  OuKind kind = OuKind::direct;
  OuPrior theta;
  OuPrior sigma;
  OuPrior tau;
  OuPrior mu_mean;
  OuPrior mu_sd;
  double jitter = 0;
  double origin = 0;
  double unit = 1;
  bool pointwise = false;  ///< whether draws hold each patient's log-likelihood
};

/// "ou" or "ou-latent".
OuKind ou_kind_named(std::string_view name);
std::vector<std::string> ou_names();

struct OuSeries {
  std::string id;
  int group = 0;
  std::vector<double> years;  ///< strictly increasing; two or more in a fit
  std::vector<double> values;

  std::size_t transitions() const { return years.size() - 1; }
};

struct OuCohort {
  std::vector<OuSeries> series;
  std::vector<std::string> groups{"all"};
  std::size_t averaged = 0;  ///< rows that were merged into another of the same day

  std::size_t transitions() const;
};

/// One patient's process, in the values' own unit.
struct OuProcess {
  double mu = 0;
  double theta = 0;
  double sigma = 0;
  double tau = 0;
};

/// A whole cohort's parameters, in the values' own unit.
struct OuParameters {
  std::vector<double> theta;  ///< of each group
  std::vector<double> sigma;
  double tau = 0;
  double mu_mean = 0;
  double mu_sd = 0;
  std::vector<double> mu;  ///< of each patient

  OuProcess process(std::size_t patient, std::size_t group) const {
    return {mu[patient], theta[group], sigma[group], tau};
  }
};

OuParameters draw_ou_prior(const OuModel& model, std::size_t groups, std::size_t patients,
                           Random& random);

/// A value for each of the increasing `years`, starting with `first`. The likelihood conditions on
/// that one, so for calibration it must not depend on the parameters.
std::vector<double> simulate_ou_values(const OuModel& model, const OuProcess& process,
                                       std::span<const double> years, double first, Random& random);

/// The kernels' likelihood of one series, in double, as a function of mu - centre.
OuLikelihood<double> filter_ou_series(OuKind kind, const OuRates<double>& rates,
                                      std::span<const double> years, std::span<const double> values,
                                      double centre);

/// Of the values after the first, with its constants.
double ou_log_likelihood(const OuModel& model, const OuProcess& process,
                         std::span<const double> years, std::span<const double> values);

}  // namespace nadir
