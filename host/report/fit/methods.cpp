#include "host/report/fit/methods.hpp"

#include <fmt/core.h>

#include "host/analysis/fit/fit_curve.hpp"

namespace nadir {
namespace {

std::string scale_prior_text(const ScalePrior& prior) {
  return prior.family == ScalePrior::Family::half_normal
             ? fmt::format("HalfNormal({:.3g})", prior.scale)
             : fmt::format("LogNormal(log {:.3g}, {:.3g})", prior.scale, prior.log_sd);
}

std::string data_sentence(const Cohort& cohort, const CurveModel& model) {
  std::size_t values = 0;
  std::size_t censored = 0;
  for (const Patient& patient : cohort.patients) {
    values += patient.visits.size();
    for (const Visit& visit : patient.visits) censored += visit.censored ? 1 : 0;
  }
  return fmt::format(
      "A hierarchical Bayesian model was fitted to {}{} of {}{}. Each patient's marker followed "
      "f(t) = {}, with t in days of treatment.",
      counted(values, "value"), cohort.unit.empty() ? "" : " (" + cohort.unit + ")",
      counted(cohort.patients.size(), "patient"),
      censored > 0 ? fmt::format(", with {} treated as left-censored", censored) : "",
      model.curve == CurveKind::biexponential ? "m0 (pi_r exp(rho_r t) + (1 − pi_r) exp(rho_s t))"
                                              : "m0 (exp(rho_r t) + exp(rho_s t) − 1)");
}

std::string error_sentence(const CurveModel& model) {
  const std::string sigma = "sigma ~ " + scale_prior_text(model.prior.sigma);
  if (model.error == ErrorModel::combined) {
    return fmt::format("Errors were normal with variance sigma² + (b f)², where {} and b ~ {}.",
                       sigma, scale_prior_text(model.prior.proportional));
  }
  return fmt::format(
      "Errors were {}, with SD {}.",
      model.error == ErrorModel::additive ? "additive and normal" : "normal on the log scale",
      sigma);
}

std::string population_sentence(const CurveModel& model) {
  const PopulationPrior& prior = model.prior;
  const std::vector<std::string> names = effect_names(model.curve);
  const std::size_t pooled = names.size() - (model.baseline == Baseline::pooled ? 0 : 1);
  std::string text =
      "Patients' effects were normal with means alpha and SDs omega, whose priors were";
  for (std::size_t k = 0; k < pooled; ++k) {
    text += fmt::format("{} Normal({:.3g}, {:.3g}) and {} for {}", k == 0 ? "" : ";",
                        prior.alpha_mean.at(k), prior.alpha_sd.at(k),
                        scale_prior_text(prior.omega.at(k)), transformed_name(names[k]));
  }
  if (pooled == names.size()) return text + ".";
  return text +
         fmt::format(
             ". log(m0) was normal about the log of the patient's first value, with SD xi ~ {}.",
             scale_prior_text(prior.omega.at(pooled)));
}

std::string covariate_sentence(const CurveModel& model, std::size_t columns, std::size_t patients) {
  const HorseshoePrior& prior = model.horseshoe;
  std::string effects;
  for (const int effect : regressed_effects(model.curve)) {
    effects +=
        (effects.empty() ? "" : " and ") + transformed_name(effect_names(model.curve).at(effect));
  }
  return fmt::format(
      "{} acted linearly on {}, centred and, if continuous, scaled to SD 1. Coefficients had a "
      "regularised horseshoe prior with global scale {:.3g}{} and slab variance InverseGamma({:g}, "
      "{:g}).",
      counted(columns, "covariate column"), effects, prior.global_scale(columns, patients),
      prior.times_sigma ? " times sigma" : "", prior.slab_shape, prior.slab_scale);
}

}  // namespace

std::string curve_methods(const Cohort& cohort, const CurveModel& model, std::size_t columns) {
  return fmt::format(
      "{} {} {}{}", data_sentence(cohort, model), population_sentence(model), error_sentence(model),
      columns == 0 ? "" : " " + covariate_sentence(model, columns, cohort.patients.size()));
}

}  // namespace nadir
