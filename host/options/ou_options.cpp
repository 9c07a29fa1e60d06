#include "host/options/ou_options.hpp"

#include <fmt/core.h>

#include <cmath>

namespace nadir {
namespace {

OuPrior read_softplus_prior(const Settings& settings, std::string_view key) {
  const std::vector<double> given = numbers_exactly(settings, key, 4);
  if (given[0] < 0 || given[1] <= 0 || given[3] <= 0) {
    settings.refuse(key, "give a floor of 0 or more, a positive gain, a mean and a positive SD");
  }
  return {OuLink::softplus, given[0], given[1], given[2], given[3]};
}

}  // namespace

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

OuCohortOptions read_ou_cohort_options(const Settings& settings) {
  const std::string group = settings.text("ou.group");
  return {.same_day = settings.number("ou.same_day", not_negative),
          .times_certain = settings.given("ou.same_day") || settings.given("input.time_unit"),
          .group = group == "none" ? ""
                   : group.empty() ? "group"
                                   : group,
          .group_required = !group.empty() || !settings.text("patients.file").empty(),
          .max_groups = static_cast<std::size_t>(settings.integer("ou.max_groups", {1})),
          .censored_at_limit =
              settings.choice<bool>("ou.censored", {{"refuse", false}, {"limit", true}})};
}

}  // namespace nadir
