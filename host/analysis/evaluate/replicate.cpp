#include "host/analysis/evaluate/replicate.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "host/analysis/evaluate/landmark_model.hpp"
#include "host/analysis/forecast/prediction.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/core/statistics.hpp"
#include "host/models/curve_posterior.hpp"

namespace nadir {
namespace {

using DatumRow = std::vector<Datum>;

std::vector<double> row_numbers(const DatumRow& row) {
  std::vector<double> numbers(row.size());
  std::ranges::transform(row, numbers.begin(), &Datum::number);
  return numbers;
}

/// In the order of FitRecord::columns.
auto fields_of(auto& fit) {
  return std::tie(fit.converged, fit.r_hat, fit.ess_bulk, fit.ess_tail, fit.mcse, fit.draws,
                  fit.thin, fit.retunes, fit.divergences, fit.error, fit.sampler, fit.precision,
                  fit.shortfall, fit.tails, fit.zero_limit, fit.false_zeros, fit.correction_weight);
}

std::optional<FitRecord> fit_record_of(const DatumRow& row) {
  if (row.empty()) return std::nullopt;
  FitRecord fit;
  std::size_t column = 0;
  const auto fill = [&]<class... Field>(Field&... field) {
    ((field = column < row.size() ? std::get<Field>(row[column++].value) : field), ...);
  };
  std::apply(fill, fields_of(fit));
  return fit;
}

/// Hardly a fit meets the rule with fewer draws.
constexpr std::size_t first_check_of_study = 640;

FitRecord record_of_fit(const FitResult& fit, const ErrorFamily& error, double correction_weight) {
  const Summary worst = worst_diagnostics(fit.verdict.summaries);
  return {.converged = fit.verdict.converged,
          .r_hat = worst.r_hat,
          .ess_bulk = worst.ess_bulk,
          .ess_tail = worst.ess_tail,
          .draws = static_cast<double>(fit.draws->chains() * fit.draws->draws()),
          .thin = static_cast<double>(fit.thin),
          .retunes = static_cast<double>(fit.retunes),
          .divergences = static_cast<double>(fit.divergences),
          .error = std::string(name_of(error.scale)),
          .sampler = sampler_name(fit.sampler),
          .precision = fit.backend.precision == Precision::float32 ? "single" : "double",
          .shortfall = fit.verdict.shortfalls.empty() ? "" : fit.verdict.shortfalls.front(),
          .tails = std::string(name_of(error.tails)),
          .zero_limit = error.zero_limit,
          .false_zeros = error.false_zeros,
          .correction_weight = correction_weight};
}

/// The copies of a patient are neighbours in `training`.
std::vector<Member> training_members(const Cohort& cohort,
                                     const std::vector<std::size_t>& training) {
  std::vector<Member> members;
  for (const std::size_t index : training) {
    const Patient* patient = &cohort.patients[index];
    const bool again = !members.empty() && members.back().patient == patient;
    members.push_back(
        {.patient = patient, .copy = again ? members.back().copy + 1 : 0, .recorded = false});
  }
  return members;
}

}  // namespace

std::vector<std::string> FitRecord::columns() {
  return {"converged",
          "r_hat",
          "ess_bulk",
          "ess_tail",
          "mcse",
          "draws",
          "thin",
          "retunes",
          "divergences",
          "error",
          "sampler",
          "precision",
          "shortfall",
          "tails",
          "zero_limit",
          "false_zeros",
          "correction_weight"};
}

std::vector<Datum> FitRecord::row() const {
  return std::apply([](const auto&... field) { return DatumRow{field...}; }, fields_of(*this));
}

// A table has a row for each landmark, or for each landmark and model, along the test patients.
UnitRows ReplicateResult::to_rows() const {
  UnitRows rows;
  rows["patients"].emplace_back(test_patients.begin(), test_patients.end());
  for (const LandmarkResult& landmark : landmarks) {
    rows["training_rate"].push_back({landmark.training_rate});
    DatumRow& statuses = rows["status"].emplace_back();
    DatumRow& weights = rows["weight"].emplace_back();
    for (const WindowOutcome& outcome : landmark.outcomes) {
      statuses.emplace_back(static_cast<int>(outcome.status));
      weights.emplace_back(outcome.weight);
    }
    for (const ModelForecasts& model : landmark.models) {
      rows["probability"].emplace_back(model.probability.begin(), model.probability.end());
      rows["mcse"].emplace_back(model.mcse.begin(), model.mcse.end());
      rows["fit"].push_back(model.fit ? model.fit->row() : DatumRow());
    }
  }
  if (!schedules.empty()) rows["schedule"] = schedules;
  return rows;
}

ReplicateResult ReplicateResult::from_rows(const UnitRows& rows, const EvaluateOptions& options) {
  ReplicateResult result;
  if (rows.contains("schedule")) result.schedules = rows.at("schedule");
  for (const Datum& id : rows.at("patients").at(0)) result.test_patients.push_back(id.text());
  const std::size_t models = options.models.size();
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    LandmarkResult& landmark = result.landmarks.emplace_back();
    landmark.training_rate = rows.at("training_rate").at(l).at(0).number();
    const DatumRow& statuses = rows.at("status").at(l);
    const DatumRow& weights = rows.at("weight").at(l);
    for (std::size_t i = 0; i < result.test_patients.size(); ++i) {
      landmark.outcomes.push_back(
          {static_cast<WindowStatus>(statuses.at(i).number()), weights.at(i).number()});
    }
    for (std::size_t row = l * models; row < (l + 1) * models; ++row) {
      landmark.models.push_back({row_numbers(rows.at("probability").at(row)),
                                 row_numbers(rows.at("mcse").at(row)),
                                 fit_record_of(rows.at("fit").at(row))});
    }
  }
  return result;
}

std::vector<PlannedFit> planned_fits(const Study& study) {
  const EvaluateOptions& options = study.options;
  std::vector<PlannedFit> fits;
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    if (!options.has_own_fit(model)) continue;
    const bool by_landmark =
        !options.training_only ||
        (options.models[model] == StudyModel::covariates && study.covariates.size() > 1);
    const std::size_t served = by_landmark ? 1 : options.landmarks.size();
    for (std::size_t first = 0; first < options.landmarks.size(); first += served) {
      fits.push_back({model, first, served});
    }
  }
  return fits;
}

Replicate::Replicate(const Study& study, std::size_t number, std::vector<PlannedFit> fits,
                     PreparedReplicate prepared)
    : study_(study),
      number_(number),
      fits_(std::move(fits)),
      prepared_(std::move(prepared)),
      curve_forecast_(prepared_.correction.curve_forecast(study.forecast)),
      split_(study.split_of(number)),
      running_(fits_.size()) {
  const EvaluateOptions& options = study.options;
  for (const std::size_t i : split_.training) training_.push_back(&study.cohort.patients[i]);
  for (const std::size_t i : split_.test) {
    test_.push_back(&study.cohort.patients[i]);
    result_.test_patients.push_back(study.cohort.patients[i].id);
  }
  const std::vector<double> blank(split_.test.size(), undefined);
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    const ForecastWindow window = options.window(l);
    result_.landmarks.push_back(
        {event_rate(window_outcomes(study.follow_ups, split_.training, window, options.lost)),
         window_outcomes(study.follow_ups, split_.test, window, options.lost),
         std::vector<ModelForecasts>(options.models.size(), {blank, blank})});
    further_risks_.push_back(options.forecast_further_events
                                 ? further_event_risk(study.follow_ups, split_.training, window)
                                 : 0);
  }
  result_.schedules = prepared_.schedules;
  if (fits_.empty()) return;
  model_ = model_spec(study.options.model, prepared_.error, training_, study.cohort.unit);
  monitoring_ = learn_monitoring(training_);
}

void Replicate::keep_forecast(std::size_t landmark, std::size_t model, std::size_t patient,
                              double probability, double mcse) {
  ModelForecasts& forecasts = result_.landmarks[landmark].models[model];
  const double further = further_risks_[landmark];
  forecasts.probability[patient] = probability + further * (1 - probability);
  forecasts.mcse[patient] = mcse * (1 - further);
}

void Replicate::keep_curve_risk(std::size_t landmark, std::size_t model, std::size_t patient,
                                const Risk& curve) {
  const EvaluateOptions& options = study_.options;
  // The rule for convergence is on the curve's own forecast.
  double& largest = result_.landmarks[landmark].models[model].fit.value().mcse;
  if (std::isnan(curve.mcse) || curve.mcse > largest) largest = curve.mcse;
  if (is_corrected(options.models[model])) {
    const Risk risk = prepared_.correction.apply(curve, study_.forecast, *test_[patient],
                                                 options.window(landmark).landmark);
    keep_forecast(landmark, model, patient, risk.at_horizon(), risk.mcse);
  }
  const auto uncorrected = options.index_of(StudyModel::uncorrected);
  if (!uncorrected || options.models[model] == StudyModel::covariates) return;
  const double own = within_horizon(curve, study_.forecast).at_horizon();
  // At a shorter horizon, the error is that of a share of as many effective draws.
  const double spread = curve.at_horizon() * (1 - curve.at_horizon());
  keep_forecast(landmark, *uncorrected, patient, own,
                spread > 0 ? curve.mcse * std::sqrt(own * (1 - own) / spread) : curve.mcse);
}

const ReplicateResult& Replicate::finish() {
  const EvaluateOptions& options = study_.options;
  if (const auto model = options.index_of(StudyModel::constant)) forecast_by_training_rate(*model);
  if (const auto model = options.index_of(StudyModel::linear)) forecast_linearly(*model);
  if (const auto model = options.index_of(StudyModel::landmark)) forecast_by_regression(*model);
  return result_;
}

// This and the next learn from the outcome that is scored, which includes any further events.
void Replicate::forecast_by_training_rate(std::size_t model) {
  const EvaluateOptions& options = study_.options;
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    double rate = result_.landmarks[l].training_rate;
    if (std::isnan(rate) &&
        std::ranges::any_of(
            window_outcomes(study_.follow_ups, split_.training, options.window(l), options.lost),
            [](const WindowOutcome& outcome) { return outcome.weight > 0; }))
      rate = 0;
    result_.landmarks[l].models[model] = {std::vector(test_.size(), rate),
                                          std::vector(test_.size(), 0.0)};
  }
}

void Replicate::forecast_by_regression(std::size_t model) {
  // As for the correction, each patient counts once: copies would only weaken the penalty.
  std::vector<std::size_t> distinct = split_.training;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const LandmarkModel regression(study_, distinct);
  for (std::size_t l = 0; l < result_.landmarks.size(); ++l) {
    ModelForecasts& forecasts = result_.landmarks[l].models[model];
    for (std::size_t i = 0; i < test_.size(); ++i) {
      forecasts.probability[i] = regression.forecast(*test_[i], study_.options.window(l).landmark);
      forecasts.mcse[i] = 0;
    }
  }
}

void Replicate::forecast_linearly(std::size_t model) {
  const EvaluateOptions& options = study_.options;
  const ProgressionRule& rule = study_.forecast.rule;
  const double sd = options.linear_sd ? *options.linear_sd : estimate_linear_sd(rule, training_);
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    const auto [landmark, end] = options.window(l);
    for (std::size_t i = 0; i < split_.test.size(); ++i) {
      keep_forecast(l, model, i, linear_forecast(rule, test_[i]->visits, landmark, end, sd), 0);
    }
  }
}

FitKey Replicate::key_of(std::size_t landmark, std::size_t model) const {
  const bool covariates = study_.options.models[model] == StudyModel::covariates;
  return {static_cast<std::uint32_t>(number_),
          static_cast<std::uint32_t>(study_.options.landmarks[landmark]),
          static_cast<std::uint32_t>(covariates ? StudyModel::covariates : StudyModel::population)};
}

/// A prior that is centred on the first value cannot take a patient who has none yet.
std::vector<std::size_t> Replicate::entrants(std::size_t landmark) const {
  std::vector<std::size_t> entering;
  for (std::size_t i = 0; i < test_.size(); ++i) {
    if (model_.population.baseline == Baseline::pooled ||
        test_[i]->visits.front().time <= study_.options.window(landmark).landmark) {
      entering.push_back(i);
    }
  }
  return entering;
}

Fit Replicate::make(std::size_t fit) {
  const EvaluateOptions& options = study_.options;
  const auto [model, landmark, served] = fits_[fit];
  std::vector<std::size_t> training = split_.training;
  if (options.models[model] == StudyModel::covariates && study_.covariates_without_copies) {
    training.erase(std::unique(training.begin(), training.end()), training.end());
  }
  CurveFit curve{model_, training_members(study_.cohort, training)};
  std::vector<std::size_t> patients = training;
  std::vector<ForecastOrigin> origins;
  const double day = options.window(landmark).landmark;
  for (const std::size_t i :
       options.training_only ? std::vector<std::size_t>() : entrants(landmark)) {
    patients.push_back(split_.test[i]);
    curve.members.push_back({.patient = test_[i], .cutoff = day});
    origins.push_back({test_[i]->id, day, standing_at(study_.forecast.rule, *test_[i], day)});
  }
  const auto forecaster =
      origins.empty()
          ? nullptr
          : std::make_shared<Forecaster>(curve_forecast_, model_, monitoring_, std::move(origins));
  FitKey key = key_of(landmark, model);
  if (options.training_only) key.landmark = std::numeric_limits<std::uint32_t>::max();

  Running& running = running_[fit];
  if (options.models[model] == StudyModel::covariates) {
    running.encoding = Encoding::learn(study_.covariates_at(landmark), training);
    curve.design = running.encoding->apply(study_.covariates_at(landmark), patients);
  }
  running.rule = std::make_shared<ForecastRule>(
      forecaster, std::vector<std::string>{"alpha", "omega", "sigma", "b", "false_zeros"},
      study_.options.sampler.rule, options.max_mcse);
  return {.key = key,
          .posterior = curve_posterior(std::move(curve)),
          .reduction = forecaster,
          .judge = [rule = running.rule](const DrawStore& store) { return rule->judge(store); },
          .first_check = first_check_of_study,
          .checks = Checks::cheap};
}

void Replicate::predict_test_patients(std::size_t fit, const FitResult& done,
                                      const Context& context) {
  const EvaluateOptions& options = study_.options;
  const PlannedFit planned = fits_[fit];
  const SavedModel saved{.spec = model_,
                         .population = population_draws(model_, *done.draws, most_saved_draws),
                         .monitoring = monitoring_};
  // The user's choices are for the cohort's fits, and the GPU is busy with those.
  SamplerSettings sampler = options.sampler;
  sampler.warmup = sampler.draws = sampler.thin = std::nullopt;
  const Predictor predictor(saved, curve_forecast_, sampler, options.max_mcse,
                            context.device.cpu_target);
  const std::optional<Encoding>& encoding = running_[fit].encoding;
  for (std::size_t l = planned.first_landmark; l < planned.first_landmark + planned.landmarks;
       ++l) {
    const std::vector<std::size_t> entering = entrants(l);
    std::vector<NewPatient> patients;
    std::vector<std::size_t> in_cohort;
    for (const std::size_t i : entering) {
      patients.push_back({test_[i], options.window(l).landmark});
      in_cohort.push_back(split_.test[i]);
    }
    const Design design = encoding ? encoding->apply(study_.covariates_at(l), in_cohort) : Design();
    std::vector<std::pair<Risk, Verdict>> made(patients.size());
    predictor.run(patients, design, key_of(l, planned.model),
                  [&](std::size_t i, const FitResult& patient, const Risk& risk) {
                    made[i] = {risk, patient.verdict};
                  },
                  {.stop = context.stop});
    FitRecord& record = *result_.landmarks[l].models[planned.model].fit;
    for (std::size_t i = 0; i < made.size(); ++i) {
      const auto& [risk, verdict] = made[i];
      keep_curve_risk(l, planned.model, entering[i], risk);
      if (record.converged && !verdict.converged) record.shortfall = verdict.shortfalls.front();
      record.converged = record.converged && verdict.converged;
    }
  }
}

void Replicate::take(std::size_t fit, const FitResult& done, const Context& context) {
  const auto [model, landmark, served] = fits_[fit];
  const double weight =
      is_corrected(study_.options.models[model]) ? prepared_.correction.weight : 0;
  for (std::size_t l = landmark; l < landmark + served; ++l) {
    result_.landmarks[l].models[model].fit = record_of_fit(done, model_.error.family, weight);
  }
  if (study_.options.training_only) predict_test_patients(fit, done, context);
  const std::vector<std::size_t> entering = entrants(landmark);
  const std::vector<Risk>& risks = running_[fit].rule->risks(*done.draws);
  for (std::size_t i = 0; i < risks.size(); ++i) {
    keep_curve_risk(landmark, model, entering[i], risks[i]);
  }
  running_[fit] = {};
}

}  // namespace nadir
