#include "host/analysis/forecast/predictor.hpp"

#include <algorithm>

#include "host/analysis/forecast/forecaster.hpp"
#include "kernels/samplers/blocked/state.hpp"

namespace nadir {

Predictor::Predictor(const SavedModel& model, const ForecastSettings& forecast,
                     SamplerSettings sampler, double max_mcse, Target target)
    : model_(model),
      forecast_(forecast),
      sampler_(sampler),
      max_mcse_(max_mcse),
      target_(target),
      population_(model.population, target_) {
  sampler_.chains = new_patient_chains;
  // The share is a rule for a cohort's hundreds of effects.
  sampler_.rule.individual_share = 0;
}

void Predictor::run(std::span<const NewPatient> patients, const Design& design, FitKey key,
                    const Done& done, const Context& context) const {
  // Enough independent draws for the error allowed on a risk of one half, and a margin.
  const double first_check = std::clamp(0.4 / (max_mcse_ * max_mcse_), 1600.0, 1e6);
  const std::size_t columns = design.columns.size();
  std::vector<std::shared_ptr<ForecastRule>> rules(patients.size());
  const auto make = [&](std::size_t i) {
    const auto [patient, landmark] = patients[i];
    const auto forecaster = std::make_shared<Forecaster>(
        forecast_, model_.spec, model_.monitoring,
        std::vector<ForecastOrigin>{
            {patient->id, landmark, standing_at(forecast_.rule, *patient, landmark)}});
    rules[i] = std::make_shared<ForecastRule>(forecaster, model_.spec.curve.effect_names(),
                                              sampler_.rule, max_mcse_);
    const auto covariates = std::span(design.values).subspan(i * columns, columns);
    return Fit{.key = key,
               .posterior =
                   new_patient_posterior(model_.spec, population_, {patient, landmark}, covariates),
               .reduction = forecaster,
               .judge = [rule = rules[i]](const DrawStore& store) { return rule->judge(store); },
               .first_check = static_cast<std::size_t>(first_check)};
  };
  const auto finish = [&](std::size_t i, const FitResult& fit) {
    done(i, fit, rules[i]->risks(*fit.draws).front());
    rules[i].reset();
  };
  run_batch({patients.size(), make, finish}, sampler_, target_, context);
}

}  // namespace nadir
