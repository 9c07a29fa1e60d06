#include "host/report/evaluate/evaluation_methods.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace nadir {
namespace {

std::string model_methods(const EvaluateOptions& options, const FitTally& tally,
                          const ForecastSettings& forecast) {
  if (tally.fits == 0) return "";
  return fmt::format(
      "The hierarchical {} model with {} error and {} tails was fitted {}{}. Any bare zero was "
      "taken as {}. {} A fit counted as converged with R-hat at most {:g} and bulk and tail ESS at "
      "least {:g} for the population parameters, and a Monte Carlo error of at most {:g} on every "
      "forecast of the curve. ",
      options.model.spec.curve.name, fmt::join(tally.errors, " or "),
      fmt::join(tally.tails, " or "),
      options.training_only
          ? "to the training patients, and then conditioned on each test patient's values up to "
            "each landmark"
          : "at each landmark to the training patients' whole series and the test patients' values "
            "up to the landmark",
      options.models.back() == StudyModel::covariates
          ? "; the covariate model had a regularised horseshoe prior on its coefficients"
          : "",
      fmt::join(tally.zeros, ", or "), describe_forecast(forecast),
      options.sampler.rule.shared_r_hat, options.sampler.rule.shared_ess, options.max_mcse);
}

std::string correction_methods(const FitTally& tally) {
  const std::vector<double>& weights = tally.correction_weights;
  if (weights.empty()) return "";
  return fmt::format(
      "In each replicate, the distinct training patients were forecast at every cycle as if new, "
      "and a penalised discrete-time hazard model was fitted to what followed, from the curve's "
      "own hazard and features of the history. Forecasts were blended with it where "
      "cross-validation over those patients showed a gain, which was in {} of {}. ",
      std::ranges::count_if(weights, [](double weight) { return weight > 0; }),
      counted(weights.size(), "replicate"));
}

std::string comparator_methods(const EvaluateOptions& options) {
  std::string text;
  if (options.index_of(StudyModel::uncorrected))
    text += "The uncorrected model was the curve's own forecast, without covariates. ";
  if (options.index_of(StudyModel::constant))
    text +=
        "The constant model was the event rate among training patients at risk at the landmark. ";
  if (options.index_of(StudyModel::linear)) {
    text += fmt::format("The linear model extrapolated the last two values, with an error SD {}. ",
                        options.linear_sd ? fmt::format("of {:g}", *options.linear_sd)
                                          : "estimated from the training patients");
  }
  if (options.index_of(StudyModel::landmark)) {
    text +=
        "The landmark model was a ridge logistic regression, pooled over the landmarks, on the "
        "last log value; its distances from the progression threshold, the nadir and the first "
        "value; its slope; the landmark; and the time since the last visit. ";
  }
  if (!skills(options).empty())
    text += "Skill was 1 less the ratio of a model's Brier score to a comparator's. ";
  return text;
}

}  // namespace

std::string study_methods(const Evaluation& evaluation) {
  const EvaluateOptions& options = evaluation.scores->options();
  const ForecastSettings forecast = options.forecast.in_unit(evaluation.cohort.unit);
  std::string text = fmt::format(
      "Forecasts were evaluated in {} of {} patients, each testing on those never drawn, at "
      "landmarks {} (cycles of {:g} days). Progression was {}. ",
      counted(evaluation.scores->replicates(), "bootstrap replicate"), evaluation.cohort.patients,
      landmarks_where(options, [](auto) { return true; }), options.forecast.cycle,
      describe_rule(forecast.rule, evaluation.cohort.unit));
  if (!options.further_events.empty()) {
    text += fmt::format("The events {} also counted{}. ", fmt::join(options.further_events, ", "),
                        options.forecast_further_events
                            ? ", and their rate among training patients at risk was added to every "
                              "forecast"
                            : "");
  }
  text += model_methods(options, evaluation.fits, forecast);
  text += correction_methods(evaluation.fits) + comparator_methods(options);
  return text + fmt::format(
                    "Test patients still followed and free of progression at the landmark were "
                    "scored, {}. The threshold was {}. Results are means, with {}.",
                    options.lost == LostPatients::weighted
                        ? "weighted by the inverse Kaplan-Meier probability of censoring"
                        : "counting any visit in the window without progression as a non-event",
                    describe_threshold(options.threshold, options),
                    evaluation.scores->describe_intervals());
}

}  // namespace nadir
