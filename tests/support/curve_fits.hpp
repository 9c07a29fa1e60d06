// Small curve fits whose parameters and data are one draw from the model's own prior.
#pragma once

#include <cmath>
#include <deque>
#include <string>
#include <vector>

#include "host/core/random.hpp"
#include "host/models/blocked_chains.hpp"
#include "host/options/sampler_options.hpp"
#include "host/options/settings.hpp"

namespace nadir::testing {

struct CurveCase {
  CurveKind curve = curve_named("biexponential");
  ErrorScale error = ErrorScale::additive;
  Baseline baseline = Baseline::pooled;
  int covariates = 0;
};

/// The scale s is 1, so `shared` and `theta` are as the kernels hold them.
class PriorDraw {
 public:
  PriorDraw(const CurveCase& kind, const std::vector<int>& visits, std::uint32_t seed)
      : random_(seed, {}), index_{static_cast<int>(kind.curve.effects.size())} {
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
  std::array<std::vector<double>, max_regressions> beta;
  std::array<std::vector<double>, max_regressions> log_lambda;
  std::vector<Effects> theta;
  std::vector<Effects> offset;

 private:
  void describe_model(const CurveCase& kind) {
    ModelSpec& model = fit.model = {kind.curve, kind.error, kind.baseline};
    const ScalePrior::Family log_normal = ScalePrior::Family::log_normal;
    model.prior = {
        .alpha_mean = {-3.5, -5.8, -1.5, 0},
        .alpha_sd = {0.4, 0.3, 0.6, 0.3},
        .omega = {{{.scale = 0.5}, {log_normal, 0.3, 0.3}, {.scale = 1}, {.scale = 0.3}}},
        .sigma = {log_normal, 0.12, 0.4},
        .proportional = {.scale = 0.2}};
    model.prior.alpha_mean.at(index_.effects - 1) = 0;
    model.horseshoe = {
        .slab_shape = 3, .slab_scale = 0.3, .times_sigma = kind.error == ErrorScale::combined};
  }

  double draw_log_scale(const ScalePrior& prior) {
    const double z = random_.normal();
    return std::log(prior.scale) + (prior.family == ScalePrior::Family::log_normal
                                        ? prior.log_sd * z
                                        : std::log(std::abs(z)));
  }

  double draw_log_half_t() {
    return std::log(std::abs(random_.normal()) / std::sqrt(-std::log(random_.uniform())));
  }

  void draw_shared() {
    const PopulationPrior& prior = fit.model.prior;
    for (int k = 0; k < index_.effects; ++k) {
      shared.at(index_.alpha(k)) = prior.alpha_mean.at(k) + prior.alpha_sd.at(k) * random_.normal();
      shared.at(index_.log_omega(k)) = draw_log_scale(prior.omega.at(k));
    }
    shared.at(index_.log_sigma()) = draw_log_scale(prior.sigma);
    shared.at(index_.log_proportional()) = draw_log_scale(prior.proportional);
  }

  void draw_horseshoe(int columns, std::size_t patients) {
    for (int j = 0; j < columns; ++j) fit.design.columns.push_back("x" + std::to_string(j));
    const HorseshoePrior& prior = fit.model.horseshoe;
    for (int r = 0; columns > 0 && r < regressions(index_.effects); ++r) {
      const double gamma = -std::log(random_.uniform() * random_.uniform() * random_.uniform());
      Shrinkage& scales = shrinkage.at(r);
      scales.log_c2 = std::log(prior.slab_scale / gamma);
      scales.log_tau = std::log(prior.global_scale(columns, patients)) + draw_log_half_t() +
                       (prior.times_sigma ? shared.at(index_.log_sigma()) : 0);
      for (int j = 0; j < columns; ++j) {
        log_lambda.at(r).push_back(draw_log_half_t());
        const double u = std::exp(scales.log_tau + log_lambda.at(r).back());
        const double c2 = std::exp(scales.log_c2);
        beta.at(r).push_back(random_.normal() * u * std::sqrt(c2 / (c2 + u * u)));
      }
    }
  }

  void draw_patient(int visits) {
    std::array<double, max_effects>& mean = offset.emplace_back();
    // The columns share a part, so that X'X is far from diagonal.
    const double common = 2 * random_.uniform() - 1;
    for (std::size_t j = 0; j < fit.design.columns.size(); ++j) {
      fit.design.values.push_back(common + 2 * random_.uniform() - 1);
      for (int r = 0; r < regressions(index_.effects); ++r)
        mean.at(r + 1) += fit.design.values.back() * beta.at(r)[j];
    }
    std::array<double, max_effects>& own = theta.emplace_back();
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
      patient.visits.push_back(observe(time, fit.model.curve.value(natural, time)));
    }
    fit.members.push_back({.patient = &patient});
  }

  Visit observe(double time, double f) {
    constexpr double limit = 0.3;
    const double sigma = std::exp(shared.at(index_.log_sigma()));
    const double b = fit.model.error == ErrorScale::combined
                         ? std::exp(shared.at(index_.log_proportional()))
                         : 0;
    const double noise = std::hypot(sigma, b * f) * random_.normal();
    const double value = fit.model.error == ErrorScale::lognormal ? f * std::exp(noise) : f + noise;
    return {time, std::max(value, limit), value <= limit};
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
