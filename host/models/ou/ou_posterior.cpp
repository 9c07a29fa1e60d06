#include "host/models/ou/ou_posterior.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/engine/nuts_chains.hpp"
#include "host/models/ou/packed_ou.hpp"

namespace nadir {

struct OuNuts;

namespace {

class OuChains : private PackedOu, public NutsChains {
 public:
  OuChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
           const OuModel& model, const OuCohort& cohort, std::size_t first_statistic)
      : PackedOu(backend, model, cohort),
        NutsChains(backend, settings, key,
                   target(*this, model, settings.chains, key, first_statistic)),
        model_(model),
        cohort_(cohort),
        single_(backend.precision == Precision::float32) {}

  /// Each patient's quadratic in mu is rounded at the size of its constant term, and those errors
  /// must together stay well under one unit of energy.
  bool precise_enough() const override {
    if (!single_) return true;
    const auto priors = ou_coordinate_priors(model_, cohort_.groups.size());
    const auto parameter = [&](int i) { return priors[i].value(position(0, i)); };
    const double noise = lane::square(parameter(view().tau())) + model_.jitter;
    const double area = model_.unit * model_.unit;
    double squares = 0;
    for (const OuSeries& series : cohort_.series) {
      const OuRates<double> rates{parameter(series.group),
                                  area * lane::square(parameter(view().groups + series.group)),
                                  area * noise};
      squares += lane::square(
          filter_ou_series(model_.kind, rates, series.years, series.values, mean(series.values))
              .misfit(0));
    }
    return std::sqrt(squares) * std::numeric_limits<float>::epsilon() < 0.02;
  }

 private:
  /// The chains start from draws of the prior.
  static NutsTarget target(const PackedOu& packed, const OuModel& model, int chains, RandomKey key,
                           std::size_t first_statistic) {
    const OuView& view = packed.view();
    NutsTarget target{.tasks = &Backend::tasks<OuNuts>,
                      .density = packed.view_for_kernels(),
                      .scratch = static_cast<std::size_t>(view.scratch()),
                      .first_statistic = first_statistic,
                      .warmup = 300};
    const std::vector<OuPrior> priors = ou_coordinate_priors(model, view.groups);
    for (const OuPrior& prior : priors)
      target.scale.push_back(prior.half_normal > 0 ? 1 : prior.sd);
    for (int chain = 0; chain < chains; ++chain) {
      Random random(std::uint64_t{key[0]} << 32U | key[1],
                    {static_cast<std::uint32_t>(superchain_of(chain, chains))});
      for (const OuPrior& prior : priors) target.starts.push_back(prior.draw_coordinate(random));
    }
    return target;
  }

  const OuModel& model_;
  const OuCohort& cohort_;
  bool single_;
};

class OuPosterior : public Posterior {
 public:
  OuPosterior(const OuModel& model, OuCohort cohort) : model_(model), cohort_(std::move(cohort)) {}

  Sampler sampler(const SamplerSettings& settings) const override {
    if (settings.sampler == Sampler::blocked) {
      throw InputError(
          "The OU models have no blocked sampler; use --sampler nuts, or leave it out");
    }
    return Sampler::nuts;
  }

  DrawLayout layout(const SamplerSettings& /*settings*/) const override {
    std::vector<std::string> ids;
    for (const OuSeries& series : cohort_.series) ids.push_back(series.id);
    std::vector<Variable> variables{{"theta", Role::shared, "group", cohort_.groups},
                                    {"sigma", Role::shared, "group", cohort_.groups}};
    if (!model_.tau.fixed()) variables.push_back({"tau"});
    if (!model_.mu_mean.fixed()) variables.push_back({"mu_mean"});
    if (!model_.mu_sd.fixed()) variables.push_back({"mu_sd"});
    // A lone series has no population: its mu is held to the same rule as its rates.
    variables.push_back({"mu", ids.size() == 1 ? Role::shared : Role::individual, "patient", ids});
    if (model_.pointwise)
      variables.push_back({"log_likelihood", Role::log_likelihood, "patient", ids});
    for (Variable& statistic : nuts_statistics()) variables.push_back(std::move(statistic));
    return {variables};
  }

  std::size_t bytes(const SamplerSettings& settings) const override {
    const OuView sizes{.groups = static_cast<int>(cohort_.groups.size()),
                       .patients = static_cast<int>(cohort_.series.size())};
    return nuts_bytes(settings, sizes.coordinate_room(), sizes.scratch()) +
           (cohort_.transitions() + sizes.patient_room()) * 4 * sizeof(double);
  }

  std::unique_ptr<Chains> start(const Backend& backend, const SamplerSettings& settings,
                                RandomKey key) const override {
    return std::make_unique<OuChains>(backend, settings, key, model_, cohort_,
                                      layout(settings).columns() - nuts_statistic::count);
  }

 private:
  OuModel model_;
  OuCohort cohort_;
};

}  // namespace

std::shared_ptr<const Posterior> ou_posterior(const OuModel& model, OuCohort cohort) {
  return std::make_shared<OuPosterior>(model, std::move(cohort));
}

}  // namespace nadir
