// Small curve fits whose parameters and data are one draw from the model's own prior.
#pragma once

#include <cmath>
#include <deque>
#include <ostream>
#include <string>
#include <vector>

#include "host/core/random.hpp"
#include "host/models/blocked_chains.hpp"
#include "host/options/common_options.hpp"
#include "host/options/settings.hpp"
#include "tests/support/plain_model.hpp"

namespace nadir::testing {

/// Values at or under it are censored: as bare zeros, if it is also the error's `zero_limit`.
inline constexpr double case_limit = 0.3;

struct CurveCase {
  std::string curve = "biexponential";
  ErrorFamily error;
  Baseline baseline = Baseline::pooled;
  int covariates = 0;

  friend std::ostream& operator<<(std::ostream& out, const CurveCase& kind) {
    return out << kind.curve << ", " << describe_error(kind.error, "")
               << (kind.baseline == Baseline::pooled ? ", " : ", anchored, ") << kind.covariates
               << " covariates";
  }
};

/// The scale s is 1, so `shared` and `theta` are as the kernels hold them.
class PriorDraw {
 public:
  PriorDraw(const CurveCase& kind, const std::vector<int>& visits, std::uint32_t seed)
      : random_(seed, {}), index_{curve_named(kind.curve).size()} {
    describe_model(kind);
    draw_shared();
    draw_horseshoe(kind.covariates, visits.size());
    for (const int count : visits) draw_patient(count);
  }
  PriorDraw(const PriorDraw&) = delete;
  PriorDraw& operator=(const PriorDraw&) = delete;

  CurveFit fit;
  SharedVector shared{};
  Shrinkages shrinkage{};
  std::array<std::vector<double>, max_effects> beta;
  std::array<std::vector<double>, max_effects> log_lambda;
  std::vector<Effects> theta;
  std::vector<Effects> offset;

 private:
  static Prior normal(double centre, double sd) { return {Prior::Family::normal, centre, sd}; }
  static Prior half_normal(double scale) { return {Prior::Family::half_normal, std::log(scale)}; }

  /// Of alpha and of omega.
  static std::pair<Prior, Prior> priors_of(const Effect& effect) {
    if (effect.rate == Rate::decay) return {normal(-3.5, 0.4), half_normal(0.5)};
    if (effect.rate == Rate::growth) return {normal(-5.8, 0.3), normal(std::log(0.3), 0.3)};
    if (effect.transform == Transform::logit) return {normal(-1.5, 0.6), half_normal(1)};
    return {normal(0, 0.3), half_normal(0.3)};
  }

  void describe_model(const CurveCase& kind) {
    fit.model = {curve_named(kind.curve),
                 {kind.error, normal(std::log(0.12), 0.4), half_normal(0.2), normal(-2, 0.5)},
                 {.baseline = kind.baseline,
                  .horseshoe = {.slab_shape = 3,
                                .slab_scale = 0.3,
                                .times_sigma = kind.error.scale == ErrorScale::combined}}};
    PopulationSpec& population = fit.model.population;
    for (int k = 0; const Effect& effect : fit.model.curve.effects) {
      std::tie(population.alpha.at(k), population.omega.at(k)) = priors_of(effect);
      if (k + 1 < index_.effects && effect.name != std::string_view("rho_s"))
        population.regressed.push_back(k);
      ++k;
    }
  }

  double draw_log_half_t() {
    return std::log(std::abs(random_.normal()) / std::sqrt(-std::log(random_.uniform())));
  }

  void draw_shared() {
    for (int d = 0; const SharedParameter& parameter : shared_parameters(fit.model)) {
      const auto [family, centre, sd] = parameter.prior;
      const double z = random_.normal();
      shared.at(d++) = centre + (family == Prior::Family::normal ? sd * z : std::log(std::abs(z)));
    }
  }

  void draw_horseshoe(int columns, std::size_t patients) {
    for (int j = 0; j < columns; ++j) fit.design.columns.push_back("x" + std::to_string(j));
    const HorseshoePrior& prior = fit.model.population.horseshoe;
    for (std::size_t r = 0; columns > 0 && r < fit.model.population.regressed.size(); ++r) {
      const double gamma = -std::log(random_.uniform() * random_.uniform() * random_.uniform());
      Shrinkage& scales = shrinkage.at(r);
      scales.log_c2 = std::log(prior.slab_scale / gamma);
      scales.log_tau = std::log(prior.global_scale(columns, patients)) + draw_log_half_t() +
                       (prior.times_sigma ? shared.at(index_.noise(0)) : 0);
      for (int j = 0; j < columns; ++j) {
        log_lambda.at(r).push_back(draw_log_half_t());
        const double u = std::exp(scales.log_tau + log_lambda.at(r).back());
        const double c2 = std::exp(scales.log_c2);
        beta.at(r).push_back(random_.normal() * u * std::sqrt(c2 / (c2 + u * u)));
      }
    }
  }

  void draw_patient(int visits) {
    Effects& mean = offset.emplace_back();
    // The columns share a part, so that X'X is far from diagonal.
    const double common = 2 * random_.uniform() - 1;
    for (std::size_t j = 0; j < fit.design.columns.size(); ++j) {
      fit.design.values.push_back(common + 2 * random_.uniform() - 1);
      for (int r = 0; const int k : fit.model.population.regressed)
        mean.at(k) += fit.design.values.back() * beta.at(r++)[j];
    }
    Effects& own = theta.emplace_back();
    Effects natural{};
    for (int k = 0; k < index_.effects; ++k) {
      own.at(k) = shared.at(index_.alpha(k)) + mean.at(k) +
                  std::exp(shared.at(index_.log_omega(k))) * random_.normal();
      natural.at(k) = fit.model.curve.natural(k, own.at(k));
    }
    Patient& patient = patients_.emplace_back();
    patient.id = std::to_string(patients_.size());
    const double first = patients_.size() % 2 == 0 ? 0 : 15;
    for (int visit = 0; visit < visits; ++visit) {
      const double time = first + 150.0 * visit / visits;
      patient.visits.push_back(observe(time, plain_curve(fit.model.curve.name, natural, time)));
    }
    fit.members.push_back({.patient = &patient});
  }

  Visit observe(double time, double f) {
    const auto error = PlainError::read(fit.model.error.family, &shared.at(index_.noise(0)));
    const double value = error.draw(f, random_);
    if (value > case_limit) return {time, value};
    return {time, error.family.zero_limit > 0 ? 0 : case_limit, true};
  }

  Random random_;
  SharedIndex index_;
  std::deque<Patient> patients_;
};

inline SamplerSettings short_run(int chains, int warmup) {
  static const SamplerSettings defaults = read_sampler_settings(Settings());
  SamplerSettings settings = defaults;
  settings.chains = chains;
  settings.warmup = warmup;
  return settings;
}

inline void warm_up(Chains& chains, Target target) {
  for (Tasks tasks = chains.warm_up(); !tasks.empty(); tasks = chains.warm_up())
    run_tasks(target, tasks);
}

}  // namespace nadir::testing
