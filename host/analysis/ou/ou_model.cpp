#include "host/analysis/ou/ou_model.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/analysis/ou/ou_filtering.hpp"
#include "host/options/settings.hpp"

namespace nadir {
namespace {

OuPrior read_softplus_prior(const Settings& settings, std::string_view key) {
  const std::vector<double> given = numbers_exactly(settings, key, 4);
  if (given[0] < 0 || given[1] <= 0 || given[3] <= 0) {
    settings.refuse(key, "give a floor of 0 or more, a positive gain, a mean and a positive SD");
  }
  return {OuLink::softplus, given[0], given[1], given[2], given[3]};
}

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

std::vector<double> numbers_exactly(const Settings& settings, std::string_view key,
                                    std::size_t count) {
  std::vector<double> numbers = settings.numbers(key);
  if (numbers.size() != count) settings.refuse(key, fmt::format("give {} numbers", count));
  return numbers;
}

OuModel read_ou_model(const Settings& settings, OuKind kind) {
  const std::vector<double> mu_mean = numbers_exactly(settings, "ou.prior.mu_mean", 2);
  if (mu_mean[1] <= 0) settings.refuse("ou.prior.mu_mean", "give a mean and a positive SD");
  return {.kind = kind,
          .theta = read_softplus_prior(settings, "ou.prior.theta"),
          .sigma = read_softplus_prior(settings, "ou.prior.sigma"),
          .tau = OuPrior::half_normal_of(settings.number("ou.prior.tau", positive)),
          .mu_mean = {.centre = mu_mean[0], .sd = mu_mean[1]},
          .mu_sd = OuPrior::half_normal_of(settings.number("ou.prior.mu_sd", positive)),
          .jitter = settings.number("ou.jitter", {1e-16, 1}),
          .origin = settings.number_or_auto("ou.origin").value_or(0),
          .unit = settings.number_or_auto("ou.unit", positive).value_or(1),
          .pointwise = settings.flag("ou.log_likelihood")};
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

double ou_log_likelihood(const OuModel& model, const OuProcess& process,
                         std::span<const double> years, std::span<const double> values) {
  const OuRates<double> rates{process.theta, process.sigma * process.sigma,
                              ou_noise_variance(model, process)};
  return filter_ou_series(model.kind, rates, years, values, process.mu)
      .given(0, static_cast<double>(values.size() - 1));
}

}  // namespace nadir
