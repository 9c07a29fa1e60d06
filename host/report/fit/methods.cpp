#include "host/report/fit/methods.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/core/result_table.hpp"

namespace nadir {
namespace {

std::string scale_prior_text(const Prior& prior) {
  return prior.family == Prior::Family::half_normal
             ? fmt::format("HalfNormal({:.3g})", std::exp(prior.centre))
             : fmt::format("LogNormal(log {:.3g}, {:.3g})", std::exp(prior.centre), prior.sd);
}

std::string data_sentence(const Cohort& cohort, const ModelSpec& model) {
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
      model.curve.formula);
}

std::string error_sentence(const ModelSpec& model) {
  const ErrorSpec& error = model.error;
  const ErrorFamily& family = error.family;
  constexpr std::array forms{"f + sigma e", "f + b f e", "f + sqrt(sigma² + (b f)²) e",
                             "f exp(sigma e)"};
  std::string text =
      fmt::format("A value was {}, with e {}", forms.at(static_cast<std::size_t>(family.scale)),
                  family.tails == Tails::normal ? "standard normal"
                                                : "from Student's t with 4 degrees of freedom");
  if (family.has_sigma()) text += ", sigma ~ " + scale_prior_text(error.sigma);
  if (family.has_b()) text += ", b ~ " + scale_prior_text(error.b);
  if (family.zero_limit > 0)
    text += fmt::format(". A zero was a value below {:.3g}", family.zero_limit);
  if (family.false_zeros) {
    text += fmt::format(
        ". A share of results were undetectable whatever the curve; its logit was Normal({:.3g}, "
        "{:.3g})",
        error.false_zeros.centre, error.false_zeros.sd);
  }
  return text + ".";
}

std::string population_sentence(const ModelSpec& model) {
  const PopulationSpec& prior = model.population;
  const std::vector<std::string> names = model.curve.effect_names();
  const std::size_t pooled = names.size() - (prior.baseline == Baseline::pooled ? 0 : 1);
  std::string text =
      "Patients' effects were normal with means alpha and SDs omega, whose priors were";
  for (std::size_t k = 0; k < pooled; ++k) {
    text += fmt::format("{} Normal({:.3g}, {:.3g}) and {} for {}", k == 0 ? "" : ";",
                        prior.alpha.at(k).centre, prior.alpha.at(k).sd,
                        scale_prior_text(prior.omega.at(k)),
                        model.curve.transformed_name(static_cast<int>(k)));
  }
  if (pooled == names.size()) return text + ".";
  return text +
         fmt::format(
             ". log(m0) was normal about the log of the patient's first value, with SD xi ~ {}.",
             scale_prior_text(prior.omega.at(pooled)));
}

std::string covariate_sentence(const ModelSpec& model, std::size_t columns, std::size_t patients) {
  const HorseshoePrior& prior = model.population.horseshoe;
  std::string effects;
  for (const int effect : model.population.regressed) {
    effects += (effects.empty() ? "" : " and ") + model.curve.transformed_name(effect);
  }
  return fmt::format(
      "{} acted linearly on {}, centred and, if continuous, scaled to SD 1. Coefficients had a "
      "regularised horseshoe prior with global scale {:.3g}{} and slab variance InverseGamma({:g}, "
      "{:g}).",
      counted(columns, "covariate column"), effects, prior.global_scale(columns, patients),
      prior.times_sigma ? " times sigma" : "", prior.slab_shape, prior.slab_scale);
}

}  // namespace

std::string curve_methods(const Cohort& cohort, const ModelSpec& model, std::size_t columns) {
  return fmt::format(
      "{} {} {}{}", data_sentence(cohort, model), population_sentence(model), error_sentence(model),
      columns == 0 ? "" : " " + covariate_sentence(model, columns, cohort.patients.size()));
}

std::string error_choice_methods(std::span<const WeighedError> evidence) {
  if (evidence.empty()) return "";
  return fmt::format(
      " That error was chosen among {}, changing one feature at a time, by the patients' log "
      "likelihood in a short fit of each without covariates, with their effects integrated out by "
      "importance sampling and a penalty for each further parameter, limit of zeros or heavy tail.",
      evidence.size());
}

}  // namespace nadir
