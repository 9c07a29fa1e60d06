// Cohorts from the prior of a curve model.
#include <fmt/core.h>

#include <algorithm>
#include <boost/random/gamma_distribution.hpp>
#include <cmath>
#include <limits>

#include "host/analysis/calibrate/experiment.hpp"
#include "host/analysis/fit/fit_curve.hpp"
#include "host/core/errors.hpp"
#include "host/models/curve_posterior.hpp"
#include "host/models/simulate.hpp"
#include "host/models/visit_law.hpp"

namespace nadir {
namespace {

/// Beyond this many SDs of its noise, a value in double precision has too few digits for the noise.
constexpr double most_resolvable_sds = 1e12;

ModelSpec calibrated_model(const ModelOptions& options) {
  return model_spec(options, options.error.plainest(), {});
}

double simulated_detection_limit(const CurveCalibration& options) {
  if (options.simulated.censoring == Censoring::exact)
    return -std::numeric_limits<double>::infinity();
  return options.detection_limit.value_or(
      usual_detection_limit(options.simulated.error.plainest()));
}

double draw_from(const Prior& prior, Random& random) {
  const double z = random.normal();
  return prior.centre +
         (prior.family == Prior::Family::normal ? prior.sd * z : std::log(std::abs(z)));
}

/// Student's t with two degrees of freedom has a quantile in closed form.
double draw_half_t2(Random& random) {
  const double u = random.uniform();
  return u * std::sqrt(2 / (1 - u * u));
}

/// Binary and normal columns in turn, each with a mean of 0 in the population.
Design simulated_covariates(std::size_t columns, std::size_t patients, Random& random) {
  Design design;
  for (std::size_t column = 0; column < columns; ++column) {
    design.columns.push_back(fmt::format("x{:02}", column + 1));
  }
  for (std::size_t cell = 0; cell < columns * patients; ++cell) {
    const double z = random.normal();
    design.values.push_back(cell % columns % 2 == 0 ? std::copysign(0.5, z) : z);
  }
  return design;
}

Design covariates_in_turn(const Design& own, std::size_t patients) {
  Design design{own.columns};
  for (std::size_t cell = 0; cell < own.columns.size() * patients; ++cell) {
    design.values.push_back(own.values[cell % own.values.size()]);
  }
  return design;
}

double curve_log_likelihood(const ModelSpec& model, const Cohort& cohort,
                            const Parameters& parameters) {
  Population population;
  for (int d = 0; const SharedParameter& parameter : shared_parameters(model)) {
    if (parameter.effect < 0)
      population.shared.at(d) =
          normal_scale(parameter.transform, parameters.at(parameter.variable)[0]);
    ++d;
  }
  const Noise<double> noise = population.noise(model);
  const std::vector<std::string> names = model.curve.effect_names();
  Effects effects{};
  double total = 0;
  for (std::size_t index = 0; index < cohort.patients.size(); ++index) {
    for (std::size_t k = 0; k < names.size(); ++k) effects.at(k) = parameters.at(names[k])[index];
    for (const Visit& visit : cohort.patients[index].visits)
      total +=
          visit_log_likelihood(model.error, noise, model.curve.value(effects, visit.time), visit);
  }
  return total;
}

void refuse_unrepresentable(const Cohort& cohort, const Simulation& simulation) {
  const ErrorFamily& error = simulation.model.error.family;
  const double largest =
      error.scale == ErrorScale::additive
          ? most_resolvable_sds * simulation.population.noise(simulation.model).scale(0)
          : std::numeric_limits<float>::max();
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      const bool underflows =
          error.scale == ErrorScale::lognormal && visit.value <= 0 && error.zero_limit == 0;
      if (visit.value <= largest && !underflows) continue;
      throw InputError(fmt::format(
          "the prior gives a value of {:.2g} on day {:g}, which cannot be represented with its "
          "noise; narrow the prior, or give fewer --visits.",
          visit.value, visit.time));
    }
  }
}

struct CurveSimulator {
  TrialDesign design;
  Design own_covariates;
  CurveCalibration options;
  ModelSpec model = calibrated_model(options.simulated);
  ModelSpec fitted_model = calibrated_model(options.fitted);

  double noise() const {
    return significant(std::exp(shared_parameters(model)[model.index().noise(0)].prior.centre));
  }

  Trial operator()(RandomKey key) const {
    Random random(key);
    const std::vector<Patient> planned = planned_patients(design, random);
    Design covariates =
        own_covariates.columns.empty()
            ? simulated_covariates(options.simulated_covariates, design.size, random)
            : covariates_in_turn(own_covariates, design.size);
    Trial trial;
    Simulation simulation{.model = model,
                          .detection_limit = simulated_detection_limit(options),
                          .stop_at = options.stop_at};
    simulation.visits_of = planned;
    simulation.population = draw_population(random, trial.truth);
    draw_coefficients(covariates.columns.size(), random, simulation.population, trial.truth);
    SimulatedCohort made =
        simulate_cohort(simulation, design.size, covariates, derive_key(random(), {}));
    refuse_unrepresentable(made.cohort, simulation);

    const std::vector<std::string> names = model.curve.effect_names();
    for (std::size_t k = 0; k < names.size(); ++k) {
      for (const auto& effects : made.effects) trial.truth[names[k]].push_back(effects[k]);
    }
    trial.log_likelihood = [simulated = model, cohort = made.cohort](const Parameters& parameters) {
      return curve_log_likelihood(simulated, cohort, parameters);
    };
    trial.posterior = [fitted = fitted_model, cohort = as_fitted(std::move(made.cohort)),
                       covariates = std::move(covariates)] {
      CurveFit fit = whole_cohort_fit(cohort, fitted);
      fit.design = covariates;
      return curve_posterior(std::move(fit));
    };
    return trial;
  }

  Population draw_population(Random& random, Parameters& truth) const {
    Population values;
    for (int d = 0; const SharedParameter& parameter : shared_parameters(model)) {
      const double x = values.shared.at(d++) = draw_from(parameter.prior, random);
      truth[parameter.variable].push_back(natural_scale(parameter.transform, x));
    }
    return values;
  }

  void draw_coefficients(std::size_t columns, Random& random, Population& values,
                         Parameters& truth) const {
    if (columns == 0) return;
    const HorseshoePrior& prior = model.population.horseshoe;
    const double tau0 =
        prior.global_scale(columns, design.size) *
        (prior.times_sigma ? std::exp(values.shared.at(model.index().noise(0))) : 1);
    for (const int effect : model.population.regressed) {
      const double tau = tau0 * draw_half_t2(random);
      const double c2 =
          prior.slab_scale / boost::random::gamma_distribution<double>(prior.slab_shape)(random);
      for (std::size_t column = 0; column < columns; ++column) {
        const double u = tau * draw_half_t2(random);
        values.beta.push_back(random.normal() * u * std::sqrt(c2 / (c2 + u * u)));
      }
      const std::string name = model.curve.effect_names()[effect];
      truth["tau_" + name] = {tau};
      truth["c2_" + name] = {c2};
      truth["beta_" + name].assign(values.beta.end() - static_cast<std::ptrdiff_t>(columns),
                                   values.beta.end());
    }
  }

  Cohort as_fitted(Cohort cohort) const {
    if (options.fitted.censoring == Censoring::left) return cohort;
    for (Patient& patient : cohort.patients) {
      for (Visit& visit : patient.visits) visit.censored = false;
    }
    return cohort;
  }
};

/// Applies the baseline window to the schedule's times, whatever its values. Gives its covariates.
Design prepare_curve_schedule(Cohort& schedule, const Dataset& data,
                              const CurveCalibration& options) {
  for (Patient& patient : schedule.patients) {
    for (Visit& visit : patient.visits) visit = {.time = visit.time, .value = 1, .row = visit.row};
  }
  prepare_for_curve(schedule, options.simulated);
  const Covariates covariates(data, schedule, options.covariates);
  if (covariates.empty()) return {};
  add_provenance(schedule, covariates);
  const CovariateValues values = covariates.at();
  return Encoding::learn(values).apply(values);
}

}  // namespace

Experiments make_experiments(const CurveCalibration& options, const DesignGrid& grid,
                             const Dataset* data, Cohort* schedule) {
  const Design covariates =
      data != nullptr ? prepare_curve_schedule(*schedule, *data, options) : Design();
  if (options.simulated_covariates > 0 && !covariates.columns.empty()) {
    throw OptionError("calibrate.covariates", "give either that or --covariates");
  }
  Experiments experiments{.covariates = covariates.columns};
  for (const TrialDesign& design : grid_designs(grid, schedule)) {
    CurveCalibration noisy = options;
    if (design.noise && options.simulated.error.scale == ErrorScale::proportional) {
      noisy.simulated.spec.error.b.centre = std::log(*design.noise);
      if (options.fitted.spec.error.b == options.simulated.spec.error.b)
        noisy.fitted.spec.error.b = noisy.simulated.spec.error.b;
    } else if (design.noise) {
      noisy.simulated.sigma_scale = design.noise;
      // The fitted model keeps a scale of its own.
      if (options.fitted.sigma_scale == options.simulated.sigma_scale)
        noisy.fitted.sigma_scale = design.noise;
    }
    const CurveSimulator simulator{design, covariates, noisy};
    experiments.of_design.push_back({design, simulator.noise(), simulator});
  }
  return experiments;
}

}  // namespace nadir
