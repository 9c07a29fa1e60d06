#include "host/models/ou/ou_model.hpp"

#include <cmath>

namespace nadir {
namespace {

double ou_noise_variance(const OuModel& model, const OuProcess& process) {
  return process.tau * process.tau + model.jitter * model.unit * model.unit;
}

}  // namespace

/// Linear above a tenth of the scale and logarithmic below. Unlike a logarithm throughout, this
/// leaves the density no steep wall for a trajectory to diverge on.
OuPrior OuPrior::half_normal_of(double scale) {
  return {.link = OuLink::softplus, .gain = scale / 10, .half_normal = scale};
}

double OuPrior::value(double u) const {
  return floor + gain * ou_linked(static_cast<double>(link), u).value;
}

double OuPrior::coordinate(double value) const {
  const double linked = (value - floor) / gain;
  if (link == OuLink::identity) return linked;
  return link == OuLink::exp ? std::log(linked) : linked + std::log(-std::expm1(-linked));
}

double OuPrior::draw_coordinate(Random& random) const {
  if (half_normal == 0) return centre + sd * random.normal();
  return coordinate(half_normal * std::abs(random.normal()));
}

OuKind ou_kind_named(std::string_view name) {
  return name == "ou-latent" ? OuKind::latent : OuKind::direct;
}

std::vector<std::string> ou_names() { return {"ou", "ou-latent"}; }

std::size_t OuCohort::transitions() const {
  std::size_t count = 0;
  for (const OuSeries& one : series) count += one.transitions();
  return count;
}

OuParameters draw_ou_prior(const OuModel& model, std::size_t groups, std::size_t patients,
                           Random& random) {
  const auto draw = [&](const OuPrior& prior) {
    return prior.value(prior.draw_coordinate(random));
  };
  OuParameters drawn;
  for (std::size_t group = 0; group < groups; ++group) {
    drawn.theta.push_back(draw(model.theta));
    drawn.sigma.push_back(model.unit * draw(model.sigma));
  }
  drawn.tau = model.unit * draw(model.tau);
  drawn.mu_mean = model.origin + model.unit * draw(model.mu_mean);
  drawn.mu_sd = model.unit * draw(model.mu_sd);
  drawn.mu.resize(patients);
  for (double& mu : drawn.mu) mu = drawn.mu_mean + drawn.mu_sd * random.normal();
  return drawn;
}

std::vector<double> simulate_ou_values(const OuModel& model, const OuProcess& process,
                                       std::span<const double> years, double first,
                                       Random& random) {
  const double noise = std::sqrt(ou_noise_variance(model, process));
  std::vector<double> values{first};
  double state = model.kind == OuKind::latent ? first + noise * random.normal() : first;
  for (std::size_t j = 1; j < years.size(); ++j) {
    const OuDecay<double> decay(process.theta, years[j] - years[j - 1]);
    state += decay.lost * (process.mu - state) +
             process.sigma * std::sqrt(decay.spread) * random.normal();
    values.push_back(state + noise * random.normal());
    if (model.kind == OuKind::direct) state = values.back();
  }
  return values;
}

OuLikelihood<double> filter_ou_series(OuKind kind, const OuRates<double>& rates,
                                      std::span<const double> years, std::span<const double> values,
                                      double centre) {
  const auto through = [&](auto filter) {
    OuLikelihood<double> likelihood;
    for (std::size_t j = 1; j < values.size(); ++j) {
      likelihood.add(filter, rates, {rates.theta, years[j] - years[j - 1]}, values[j] - centre,
                     true);
    }
    return likelihood;
  };
  const double first = values.front() - centre;
  return kind == OuKind::direct ? through(OuDirectFilter<double>::starting(rates, first))
                                : through(OuLatentFilter<double>::starting(rates, first));
}

double ou_log_likelihood(const OuModel& model, const OuProcess& process,
                         std::span<const double> years, std::span<const double> values) {
  const OuRates<double> rates{process.theta, process.sigma * process.sigma,
                              ou_noise_variance(model, process)};
  return filter_ou_series(model.kind, rates, years, values, process.mu)
      .given(0, static_cast<double>(values.size() - 1));
}

}  // namespace nadir
